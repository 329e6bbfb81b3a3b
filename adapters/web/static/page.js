// What every page shares.

export const PATIENCE_MS = 8000;

export function showLocalTimes(root) {
  const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
  for (const time of root.querySelectorAll("time")) {
    time.textContent = (time.dateTime.includes("T") ? moment : day).format(new Date(time.dateTime));
  }
}

showLocalTimes(document);

// The server never sees the part of an address that names an answer or a quote.
const next = document.querySelector(".sign-in [name=next]");
if (next && !next.value.includes("#")) next.value += location.hash;

document.querySelector("[action='/sign-out']")?.addEventListener("submit", () => sessionStorage.clear());

// An open panel keeps the focus, as a modal dialog would. They are popovers so as to open without scripts.
document.addEventListener("keydown", (event) => {
  const panel = event.key === "Tab" && document.querySelector(":popover-open");
  if (!panel) return;
  const stops = [...panel.querySelectorAll("a[href], button:enabled, [tabindex='0']")];
  const at = stops.indexOf(document.activeElement);
  event.preventDefault();
  stops.at(event.shiftKey ? Math.max(at, 0) - 1 : (at + 1) % stops.length).focus();
});
