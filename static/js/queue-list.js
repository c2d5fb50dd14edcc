// Keeps the queue fresh. Rows are patched in place, so selection, focus and scroll stay where they are.
import { currentItem, goTo } from "./queue-keys.js";

const REFRESH_MS = 5000;
const byId = (id) => document.getElementById(id);
const [rows, filters, failure, pickAll] = ["rows", "filters", "refresh-failed", "pick-all"].map(byId);
const boxes = () => [...rows.querySelectorAll("input")];
let running, timer;

function patch(old, fresh) {
  if (old.innerHTML === fresh.innerHTML) return;
  const focused = old.contains(document.activeElement) && document.activeElement.id;
  old.replaceChildren(...fresh.childNodes);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

function patchRows(fresh) {
  const wanted = new Set([...fresh.rows].map((row) => row.id));
  const current = currentItem();
  if (current && !wanted.has(current.id) && current.contains(document.activeElement)) {
    const staying = [...rows.rows].filter((row) => wanted.has(row.id));
    goTo(staying.find((row) => row.rowIndex > current.rowIndex) ?? staying.at(-1), { scroll: false });
  }
  for (const row of [...rows.rows]) if (!wanted.has(row.id)) row.remove();
  // No deadline ever moves, so the rows that stay are already in order.
  [...fresh.rows].forEach((row, place) => {
    const old = byId(row.id);
    if (!old) rows.insertBefore(row, rows.rows[place] ?? null);
    else for (let cell = 1; cell < row.cells.length; cell++) patch(old.cells[cell], row.cells[cell]);
  });
}

function showFailure(why) {
  failure.firstElementChild.textContent = why && `The queue could not be refreshed: ${why} What you see may be out of date.`;
  failure.hidden = !why;
  // Stale figures must never read as "all done".
  document.body.classList.toggle("stale", Boolean(why));
}

async function fetchQueue(signal) {
  const response = await fetch(location.href, { headers: { "HX-Request": "true", "HX-Current-URL": location.href }, signal });
  if (response.headers.has("HX-Redirect")) return "you are signed out. Reload the page to sign in.";
  if (!response.ok) return `the server answered ${response.status}.`;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!fresh.getElementById("rows")) return "the answer was not the queue.";
  for (const region of fresh.querySelectorAll("[data-live]")) patch(byId(region.id), region);
  patchRows(fresh.getElementById("rows"));
  showSelection();
  return "";
}

async function refresh() {
  clearTimeout(timer);
  running?.abort();
  const attempt = (running = new AbortController());
  const why = await fetchQueue(AbortSignal.any([attempt.signal, AbortSignal.timeout(15000)])).catch(() => "the server can't be reached.");
  if (attempt !== running) return;
  showFailure(why);
  timer = setTimeout(refreshIfSeen, REFRESH_MS);
}

function refreshIfSeen() {
  if (!document.hidden) refresh();
}

function applyFilters() {
  const query = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value.trim()));
  const search = query.size ? `?${query}` : "";
  history.replaceState(null, "", location.pathname + search);
  byId("bulk").setAttribute("action", byId("bulk").getAttribute("action").split("?")[0] + search);
  refresh();
}

function showSelection() {
  const picked = boxes().filter((box) => box.checked).length;
  byId("picked").textContent = `${picked} selected`;
  pickAll.checked = picked > 0 && picked === boxes().length;
  pickAll.indeterminate = picked > 0 && !pickAll.checked;
}

let typing;
filters.addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  if (target.name) typing = setTimeout(applyFilters, target.matches("select") ? 0 : 180);
});
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  applyFilters();
  document.activeElement.blur();
});
byId("bulk").addEventListener("change", ({ target }) => {
  if (target === pickAll) for (const box of boxes()) box.checked = pickAll.checked;
  showSelection();
});
rows.addEventListener("click", ({ target }) => {
  if (!target.closest("a, .pick") && getSelection().isCollapsed) target.closest("tr")?.querySelector("a").click();
});
// The cookie is current even after a new sign-in in another tab, which a form's own token is not.
document.addEventListener("submit", ({ target }) => {
  if (target.elements.csrfmiddlewaretoken) target.elements.csrfmiddlewaretoken.value = stopfirst.csrfToken();
});
failure.querySelector("button").addEventListener("click", refresh);
document.addEventListener("visibilitychange", refreshIfSeen);
addEventListener("pageshow", ({ persisted }) => persisted && refresh());
timer = setTimeout(refreshIfSeen, REFRESH_MS);
showSelection();
