const question = document.querySelector("textarea[name=question]");
const DRAFT = "draft";

function followTrace(list) {
  const source = new EventSource(list.dataset.live);
  source.onmessage = (message) => {
    const { label, text } = JSON.parse(message.data);
    const name = document.createElement("b");
    name.textContent = label;
    list.appendChild(document.createElement("li")).append(name, ` ${text}`);
  };
  source.addEventListener("end", () => {
    source.close();
    sessionStorage.setItem(DRAFT, question.value); // a half-typed follow-up outlives the reload
    location.reload();
  });
}

document.querySelectorAll("[data-live]").forEach(followTrace);

document.querySelectorAll(".evidence").forEach((evidence) =>
  evidence.addEventListener("toggle", () => evidence.querySelector("mark").scrollIntoView({ block: "nearest" })),
);

document.querySelectorAll("[data-confirm]").forEach((form) =>
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault()),
);

if (question) {
  question.value ||= sessionStorage.getItem(DRAFT) ?? "";
  sessionStorage.removeItem(DRAFT);
  question.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      question.form.requestSubmit();
    }
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.target.matches("input, textarea")) {
      event.preventDefault();
      question.focus();
    }
  });
}
