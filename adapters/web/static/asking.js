// The question's form: keys, the draft, and attached files.

import { PATIENCE_MS } from "./page.js";

const form = document.querySelector(".ask");
const { question, files: picker, key, thread } = form.elements;
const list = form.querySelector(".files");
const objection = form.querySelector(".objection");
const DRAFT = `draft:${thread.value}`;
let attached = [...picker.files];

question.addEventListener("keydown", (event) => {
  // On a touch screen Enter adds a line, since there is no Shift+Enter.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  form.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea")) return;
  event.preventDefault();
  question.focus();
});

// The server hands back only the beginning of a very long text.
const draft = sessionStorage.getItem(DRAFT);
if (question.value && draft?.startsWith(question.value.slice(0, -1))) question.value = draft;

// The draft outlives a reload, and a server that does not answer. The page that follows sending ends it.
if (performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  sessionStorage.removeItem(sessionStorage.getItem("sent"));
  sessionStorage.removeItem("sent");
}
question.value ||= sessionStorage.getItem(DRAFT) ?? "";
question.addEventListener("input", () => sessionStorage.setItem(DRAFT, question.value));

// Sent to a server that is down, the form and its files would give way to the browser's error page.
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  form.classList.add("sending");
  const options = { method: "HEAD", cache: "no-store", redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MS) };
  const isUp = await fetch("/static/icon.svg", options).then(({ status }) => status < 500, () => false);
  form.classList.toggle("sending", isUp);
  objection.textContent = isUp ? "" : "The server cannot be reached, so nothing was asked. Try again.";
  if (!isUp) return;
  sessionStorage.setItem("sent", DRAFT);
  form.submit();
});

// After Back, a browser may show the same form again, and its question is a new one.
addEventListener("pageshow", (event) => {
  form.classList.remove("sending");
  if (event.persisted) key.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
});

function objectionTo(file) {
  const { most, largest } = picker.dataset;
  if (file.size > largest) return `${file.name} is larger than ${largest / 1e6} MB: attach a part of it.`;
  if (attached.length >= most) return `A question can have at most ${most} files.`;
}

function attach(files) {
  const objections = new Set();
  for (const file of files) {
    const reason = objectionTo(file);
    if (reason) objections.add(reason);
    else attached.push(file);
  }
  objection.textContent = [...objections].join(" ");
  const chosen = new DataTransfer();
  for (const file of attached) chosen.items.add(file);
  picker.files = chosen.files;
  list.replaceChildren(...attached.map(chip));
  list.hidden = !attached.length;
}

function chip(file) {
  const item = document.querySelector("#file").content.cloneNode(true);
  const remove = item.querySelector("button");
  item.querySelector("span").textContent = file.name;
  remove.ariaLabel = `Remove ${file.name}`;
  remove.addEventListener("click", () => {
    attached = attached.filter((each) => each !== file);
    attach([]);
    question.focus();
  });
  return item;
}

attach([]);
picker.addEventListener("change", () => attach([...picker.files]));

question.addEventListener("paste", (event) => {
  const { files, types } = event.clipboardData;
  // Text from Word or Excel comes with a picture of itself.
  if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  attach(files);
});

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dropping", kind === "dragover");
    if (kind === "drop") attach(event.dataTransfer.files);
  });
}
