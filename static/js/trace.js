// A printed trace must be whole, so its folded parts open for printing and close again afterwards.
(() => {
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll("main details:not([open], .no-print)")];
    for (const part of opened) part.open = true;
  });
  addEventListener("afterprint", () => opened.forEach((part) => (part.open = false)));
  document.querySelector("[data-print]").addEventListener("click", () => print());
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
  document.querySelector(".timeline").addEventListener("click", ({ target }) => {
    // A second click on an event's JSON link folds it away again.
    const link = target.closest("[data-raw]");
    if (link) document.getElementById(link.dataset.raw).toggleAttribute("hidden");
  });
})();
