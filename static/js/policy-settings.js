// The settings form: a warning before unsaved changes are lost.
(() => {
  const form = document.querySelector("[data-settings]");
  let isUnsaved = false;
  form.addEventListener("input", () => (isUnsaved = true));
  form.addEventListener("submit", () => (isUnsaved = false));
  addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
})();
