// The keyboard. A control names its key in data-key; one inside the current [data-item] comes first.
const SINGLE_KEYS = "stopfirst.single-keys";
const TYPED_IN = "textarea, select, input:not([type=checkbox], [type=radio])";
const NAMED_KEYS = ["Enter", "Escape", "Delete"];

/** Keys that press no control, by name. A page adds its own. */
export const commands = {
  j: () => step(1),
  k: () => step(-1),
};

export const items = () => [...document.querySelectorAll("[data-item]")];
export const currentItem = () => document.querySelector("[data-item].current");

function markCurrent(item) {
  currentItem()?.classList.remove("current");
  item.classList.add("current");
}

export function goTo(item, { scroll = true } = {}) {
  if (!item) return;
  markCurrent(item);
  (item.querySelector("[data-focus-target]") ?? item).focus({ preventScroll: true });
  if (scroll) item.scrollIntoView({ block: "nearest" });
}

function step(by) {
  const all = items();
  goTo(currentItem() ? all[all.indexOf(currentItem()) + by] : all[0]);
}

// A letter goes by what the key prints. A digit goes by its place, since AZERTY prints & é " there.
function nameOf({ key, code }) {
  if (NAMED_KEYS.includes(key) || key === "?" || key === "/") return key;
  if (key === "Backspace") return "Delete";
  if (/^[a-z0-9]$/i.test(key)) return key.toLowerCase();
  if (/^Digit\d$/.test(code)) return code.at(-1);
  // Cyrillic, Arabic and Hebrew layouts have no Latin letters to go by.
  return /^Key[A-Z]$/.test(code) && /^\P{Script=Latin}$/u.test(key) && /\p{L}/u.test(key) ? code.at(-1).toLowerCase() : "";
}

function controlFor(name) {
  const named = [...document.querySelectorAll(`[data-key="${name}"]`)];
  const inReach = (control) => [null, currentItem()].includes(control.closest("[data-item]"));
  return named.find((control) => inReach(control) && control.checkVisibility());
}

function press(control) {
  if (control.matches(TYPED_IN)) control.focus();
  else control.click();
}

function actionFor(event) {
  const { target } = event;
  const name = nameOf(event);
  const dialog = document.querySelector("dialog[open]");
  const pressing = (control) => control && (() => press(control));
  // AltGr, which some layouts need for ? and /, arrives as Ctrl and Alt together.
  const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (name === "Enter" && (modified || (dialog && target.matches("input")))) {
    return pressing(dialog ? dialog.querySelector("[data-confirms]") : controlFor("Enter"));
  }
  if (dialog || modified || !name) return null;
  if (target.matches(TYPED_IN)) {
    return name === "Escape" && (() => (currentItem() ? goTo(currentItem(), { scroll: false }) : target.blur()));
  }
  if (name === "Enter" && target.matches("a, button, summary")) return null;
  if (name.length === 1 && localStorage.getItem(SINGLE_KEYS) === "off") return null;
  return commands[name] ?? pressing(controlFor(name));
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || !event.key) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  // A held Enter must not run on through the next case.
  const isHeld = event.repeat && !["j", "k"].includes(nameOf(event));
  if (!isHeld && !document.querySelector('[aria-busy="true"]')) action();
});

document.addEventListener("focusin", ({ target }) => {
  const item = target.closest("[data-item]");
  if (item) markCurrent(item);
});

document.addEventListener("click", ({ target }) => {
  document.getElementById(target.closest("[data-opens]")?.dataset.opens)?.showModal();
  if (target.closest("[data-closes]")) target.closest("dialog").close();
});

export function nameModifier() {
  if (!/Mac|iPhone|iPad/.test(navigator.platform)) return;
  for (const hint of document.querySelectorAll("[data-modifier]")) hint.textContent = "⌘ ↵";
}
nameModifier();

const singleKeys = document.getElementById("single-keys");
if (singleKeys) {
  singleKeys.checked = localStorage.getItem(SINGLE_KEYS) !== "off";
  singleKeys.addEventListener("change", () => localStorage.setItem(SINGLE_KEYS, singleKeys.checked ? "on" : "off"));
}
