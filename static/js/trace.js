// A printed trace must be whole, so its folded parts open for printing and close again afterwards.
(() => {
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll("main details:not([open], .no-print)")];
    for (const part of opened) part.open = true;
  });
  addEventListener("afterprint", () => opened.forEach((part) => (part.open = false)));
  document.querySelector("[data-print]").addEventListener("click", () => print());
  document.querySelector(".timeline").addEventListener("click", ({ target }) => {
    // A second click on an event's JSON link folds it away again.
    const link = target.closest("[data-raw]");
    if (link) document.getElementById(link.dataset.raw).toggleAttribute("hidden");
  });
})();
