// The policy editor: line numbers, the faulty line, and a warning before unsaved text is lost.
(() => {
  const form = document.querySelector("[data-editor]");
  const text = form.querySelector("textarea");
  const gutter = form.querySelector(".gutter");
  const faultyLine = () => Number(document.getElementById("policy-error")?.dataset.line) || 0;
  let isSaving = false;

  function number() {
    const count = text.value.split("\n").length;
    while (gutter.children.length > count) gutter.lastChild.remove();
    for (let line = gutter.children.length + 1; line <= count; line++) {
      gutter.append(Object.assign(document.createElement("div"), { textContent: line }));
    }
    gutter.querySelector(".faulty")?.classList.remove("faulty");
    gutter.children[faultyLine() - 1]?.classList.add("faulty");
    gutter.scrollTop = text.scrollTop;
    text.setAttribute("aria-invalid", Boolean(document.getElementById("policy-error")));
  }

  function goToFault() {
    const lines = text.value.split("\n");
    const index = Math.min(faultyLine(), lines.length) - 1;
    if (index < 0) return;
    const start = lines.slice(0, index).reduce((length, line) => length + line.length + 1, 0);
    text.focus();
    text.setSelectionRange(start + lines[index].length, start + lines[index].length);
    text.scrollTop = index * gutter.firstChild.offsetHeight - text.clientHeight / 2;
  }

  text.addEventListener("input", number);
  text.addEventListener("scroll", () => (gutter.scrollTop = text.scrollTop));
  form.addEventListener("htmx:afterSwap", number);
  form.addEventListener("click", ({ target }) => target.closest("[data-go-to-line]") && goToFault());
  form.addEventListener("submit", () => (isSaving = true));
  addEventListener("beforeunload", (event) => {
    if (!isSaving && text.value !== text.defaultValue) event.preventDefault();
  });
  number();
  goToFault();
})();
