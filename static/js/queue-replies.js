// Choosing a saved reply puts its text in the reply field, where it can still be edited.
const filled = new WeakMap();

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.fills) return;
  const field = target.form.elements[target.dataset.fills];
  // Arrow keys pass through every saved reply, so each replaces the last, and never the person's own words.
  const own = field.value.replace(filled.get(field) ?? "", "").trim();
  field.value = [own, target.value].filter(Boolean).join("\n\n");
  filled.set(field, target.value);
  field.dispatchEvent(new Event("input", { bubbles: true }));
});
