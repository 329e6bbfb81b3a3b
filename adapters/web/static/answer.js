// A conversation's answers: following a run, and acting on an answer without leaving the page.

import { PATIENCE_MS, showLocalTimes } from "./page.js";

const POLL_MS = 700;
const UNREACHABLE = "The server cannot be reached. Reconnecting…";
const REFUSALS = {
  401: "You have been signed out. Reload the page to sign in again.",
  404: "This conversation has been forgotten.",
};

function request(address, options) {
  return fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS), ...options });
}

function setState(turn, state, words) {
  const status = turn.querySelector("[role=status]");
  if (!status) return;
  turn.dataset.state = state;
  if (status.textContent !== words) status.textContent = words; // or a screen reader would say it again
}

async function refresh(turn) {
  const response = await request(turn.dataset.address);
  if (response.status in REFUSALS) {
    if (response.status === 404) delete turn.dataset.live;
    return setState(turn, "refused", REFUSALS[response.status]);
  }
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("article");
  if ("live" in fresh.dataset) {
    setState(turn, fresh.dataset.state, fresh.querySelector("[role=status]").textContent);
    const trace = turn.querySelector(".trace");
    trace?.append(...[...fresh.querySelector(".trace").children].slice(trace.children.length));
    return;
  }
  const focused = turn.contains(document.activeElement) && document.activeElement;
  showLocalTimes(fresh);
  turn.replaceWith(fresh);
  if (focused) (document.getElementById(focused.id) ?? fresh).focus({ preventScroll: true });
}

// One short request at a time, so that no number of tabs uses up the browser's connections.
async function follow() {
  const turns = document.querySelectorAll("[data-live]");
  try {
    for (const turn of turns) await refresh(turn);
  } catch {
    for (const turn of turns) setState(turn, "unreachable", UNREACHABLE);
  }
  if (turns.length) setTimeout(follow, POLL_MS);
}

follow();

// Stopping and rating leave a half-typed follow-up, and its files, where they are.
document.addEventListener("submit", async (event) => {
  const turn = event.target.closest("article");
  if (!turn) return;
  event.preventDefault();
  const objection = turn.querySelector(".objection");
  const body = new URLSearchParams(new FormData(event.target, event.submitter));
  try {
    const response = await request(event.target.action, { method: "POST", body, redirect: "manual" });
    const isDone = response.type === "opaqueredirect";
    objection.textContent = isDone ? "" : (REFUSALS[response.status] ?? (await response.json()).detail);
    if (isDone) await refresh(turn);
  } catch {
    objection.textContent = "The server cannot be reached, so that was not done. Try again.";
  }
});

async function copy(button) {
  const text = button.dataset.copy;
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Plain HTTP has no clipboard API.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return isCopied;
  }
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (menu.firstElementChild.contains(except)) continue;
    if (menu.contains(document.activeElement)) menu.firstElementChild.focus();
    menu.open = false;
  }
}

document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));

document.addEventListener("click", async (event) => {
  closeMenus(event.target);
  const button = event.target.closest(".copy");
  if (!button) return;
  const label = button.querySelector("span");
  label.textContent = (await copy(button)) ? "Copied" : "Not copied";
  setTimeout(() => (label.textContent = "Copy"), 2000);
});

document.addEventListener(
  "toggle",
  ({ target, newState }) => {
    if (target.matches(".menu[open]")) target.lastElementChild.scrollIntoView({ block: "nearest" });
    if (!target.matches(".evidence")) return;
    for (const opener of document.querySelectorAll(`:is(.answer, .sources) [popovertarget="${target.id}"]`)) {
      opener.classList.toggle("open", newState === "open");
    }
    if (newState !== "open") return;
    showQuote(target);
    layOutTables(target);
  },
  { capture: true },
);

// The quote in the middle of its passage, or its start at the top if it is longer than that.
function showQuote(panel) {
  const quote = panel.querySelector(".cited, mark");
  if (!quote) return;
  quote.querySelector("mark")?.scrollIntoView({ block: "nearest", inline: "nearest" }); // a cell far to the side
  for (const frame of [quote.closest(".wide"), panel.querySelector(".passage")].filter(Boolean)) {
    const { top, height } = quote.getBoundingClientRect();
    frame.scrollTop += top - frame.getBoundingClientRect().top - Math.max((frame.clientHeight - height) / 2, 16);
  }
}

async function layOutTables(panel) {
  const text = panel.querySelector(".text[data-address]");
  if (!text) return;
  text.ariaBusy = true;
  try {
    const response = await request(text.dataset.address);
    if (!response.ok) return;
    text.innerHTML = await response.text();
    delete text.dataset.address;
    showQuote(panel);
  } catch {
    // The rows stay as lines of text.
  } finally {
    text.ariaBusy = false;
  }
}

// As a popover's own button, it would open the next panel on top of this one.
document.addEventListener("click", ({ target }) => {
  const step = target.closest(".step:enabled");
  if (!step) return;
  const panel = document.getElementById(step.value);
  step.closest(".evidence").hidePopover();
  panel.showPopover();
  panel.querySelector(`.step[name=${step.name}]:enabled`)?.focus();
});
