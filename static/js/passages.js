// For pages that include passage_text.html. V switches between formatted and raw text.
(() => {
  document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
    if (key !== "v" || ctrlKey || metaKey || altKey || target.matches("textarea, select, input:not(.show-raw)")) return;
    const boxes = [...document.querySelectorAll(".show-raw")];
    const showRaw = boxes.some((box) => !box.checked);
    for (const box of boxes) box.checked = showRaw;
  });
  // A long passage scrolls inside its box, which should start at the quote.
  for (const box of document.querySelectorAll(".passage .long")) {
    const quote = box.querySelector("mark");
    if (quote) box.scrollTop = quote.getBoundingClientRect().top - box.getBoundingClientRect().top - 60;
  }
})();
