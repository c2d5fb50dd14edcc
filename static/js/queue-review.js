// The review page. The server draws every state of it; this moves the focus and asks what the gate would say.
import { forgetDraft, forgetNotes, loadDraft, saveDraft } from "./queue-drafts.js";
import { commands, currentItem, goTo, items, nameModifier } from "./queue-keys.js";
import { ask, dropLease, holdLease } from "./queue-lease.js";
import "./queue-replies.js";

const byId = (id) => document.getElementById(id);
const isWorkable = () => "workable" in desk.dataset;
const openDoubts = () => [...desk.querySelectorAll(".doubt:not([hidden]) input")];
const undecided = () => items().filter((item) => item.matches("[data-uncertain]:has(.keep :checked)"));
let desk, deadline;
let previews = 0;

function movedOn(problem, atOnce = false) {
  if (atOnce) return byId("moved-on").querySelector("button").click();
  byId("moved-on").firstElementChild.textContent = problem;
  byId("moved-on").hidden = false;
}

async function preview() {
  const [form, turn] = [desk, ++previews];
  form.classList.add("previewing");
  const answer = await ask(form, "preview", new URLSearchParams(new FormData(form))).catch(() => ({}));
  if (turn !== previews || form !== desk) return;
  form.classList.remove("previewing");
  if (!answer.parts) {
    byId("outcome").textContent = answer.problem ?? "The gate could not be asked. Your draft is kept.";
    byId("gist").replaceChildren();
    return answer.problem && !form.hasAttribute("aria-busy") && movedOn(answer.problem);
  }
  for (const [id, html] of Object.entries(answer.parts)) byId(id).innerHTML = html;
  for (const doubt of form.querySelectorAll(".doubt")) {
    const box = doubt.querySelector("input");
    doubt.querySelector(".found").textContent = answer.doubts[box.value] ?? "";
    doubt.hidden = !(box.value in answer.doubts);
    box.checked &&= !doubt.hidden;
  }
}

function showTimeLeft() {
  if (!deadline) return;
  const seconds = Math.round((deadline - performance.now()) / 1000);
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  const left = days ? `${days} d ${hours} h` : hours ? `${hours} h ${minutes} min` : minutes ? `${minutes} min` : `${seconds} s`;
  byId("deadline").textContent = seconds > 0 ? `${left} left` : "Expired";
  byId("deadline").classList.toggle("urgent", seconds < 3600);
}

function scrollToQuote(text) {
  text.scrollTop = text.querySelector("mark").getBoundingClientRect().top - text.getBoundingClientRect().top - text.clientHeight / 2;
}

function restore(fields) {
  const draft = new URLSearchParams(fields);
  const values = Object.fromEntries(fields.map(([name]) => [name, draft.getAll(name)]));
  htmx.ajax("POST", desk.dataset.redrawUrl, { source: desk, values });
}

function begin() {
  const previous = desk;
  desk = byId("desk");
  const isNewCase = previous?.dataset.case !== desk.dataset.case;
  const stayOn = Number(desk.dataset.focus) || (!isNewCase && previous.querySelector(".current")?.dataset.number);
  if (isNewCase) {
    for (const notice of document.querySelectorAll("main > .notice[role=status]")) if (previous) notice.remove();
    if (previous) byId("spoken").textContent = `${byId("last")?.textContent ?? ""} Next: ${desk.querySelector("h1").textContent}`;
    scrollTo(0, 0);
  }
  desk.querySelectorAll(".formatted:has(mark)").forEach(scrollToQuote);
  // Keys act on the current passage, so it must be in sight, unless that would hide the question.
  const question = desk.querySelector("h1");
  const isPinned = getComputedStyle(question).position === "sticky";
  document.documentElement.style.scrollPaddingTop = `${(isPinned ? question.offsetHeight : 0) + 8}px`;
  goTo(byId(`passage-${stayOn}`) ?? undecided()[0] ?? items()[0], { scroll: isPinned || !isNewCase });
  desk.querySelector("[aria-invalid]")?.focus();
  byId("problem")?.scrollIntoView({ block: "nearest" });
  byId(desk.dataset.dialog)?.showModal();
  const seconds = byId("deadline")?.dataset.seconds;
  deadline = seconds && performance.now() + seconds * 1000;
  showTimeLeft();
  nameModifier();
  if (isWorkable() && desk.dataset.leaseUrl) holdLease(desk, movedOn);
  if (!("draft" in desk.dataset) && loadDraft(desk)) restore(loadDraft(desk));
  else if (isWorkable()) saveDraft(desk);
}

// In a spot check the digits press its labels.
if (!document.querySelector("[data-spot-check]")) {
  for (let number = 1; number < 10; number++) commands[number] = () => goTo(byId(`passage-${number}`));
}
// The earlier finding may be on another passage than the one that the judge was unsure of.
commands.y = () => (currentItem()?.querySelector("[data-key=y]") ?? desk.querySelector("[data-key=y]"))?.click();
commands.s = () => {
  const next = openDoubts().find((box) => !box.checked);
  for (const box of next ? [next] : openDoubts()) box.click();
};

document.addEventListener("input", ({ target }) => {
  if (!target.name || !desk.contains(target) || !isWorkable()) return;
  saveDraft(desk);
  if (!target.matches("[type=radio], [type=checkbox]")) return;
  if (desk.dataset.previewUrl) preview();
  // After a verdict by key, the next passage that the judge was unsure of is the one to read.
  if (target.type === "radio" && target.value && document.activeElement !== target && currentItem()?.matches("[data-uncertain]")) {
    goTo(undecided().find((item) => Number(item.dataset.number) > currentItem().dataset.number) ?? undecided()[0]);
  }
});

document.addEventListener("click", ({ target }) => {
  const why = byId(target.closest("[data-opens]")?.dataset.opens)?.querySelector("[data-starts-from-note]");
  if (why) why.value ||= desk.elements.note?.value ?? "";
  const passage = target.closest("[data-key=q]")?.closest("[data-item]");
  if (passage) {
    const text = [...passage.querySelectorAll(".passage-text")].find((form) => form.checkVisibility());
    const selection = getSelection();
    desk.elements.selected.value = text.contains(selection.anchorNode) && text.contains(selection.focusNode) ? selection.toString() : "";
  }
});

document.addEventListener("htmx:beforeRequest", () => {
  dropLease();
  desk.setAttribute("aria-busy", "true");
});
document.addEventListener("htmx:afterRequest", ({ detail: { xhr } }) => {
  // After a swap there is a new desk, and after a redirect a new page. Otherwise the work goes on here.
  if (!desk.isConnected || !desk.hasAttribute("aria-busy") || xhr.getResponseHeader("HX-Redirect")) return;
  if (xhr.getResponseHeader("Content-Type")?.startsWith("text/html") && [200, 409, 422].includes(xhr.status)) return;
  desk.removeAttribute("aria-busy");
  if (isWorkable() && desk.dataset.leaseUrl) holdLease(desk, movedOn);
});
document.addEventListener("htmx:afterSettle", () => byId("desk") !== desk && begin());
document.addEventListener("stopfirst:recorded", ({ detail }) => forgetDraft(desk.dataset.person, detail.case));
document.addEventListener("stopfirst:notes-sent", ({ detail }) => forgetNotes(desk.dataset.person, detail.case));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
setInterval(showTimeLeft, 1000);
begin();
