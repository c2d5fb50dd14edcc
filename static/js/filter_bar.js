// The filter bar is a plain form. This applies a menu picked with the pointer at once, and keeps the URL short.
(() => {
  const form = document.querySelector("[data-filter-bar]");
  // An address that is copied from the browser must select the same cases for someone in another time zone.
  const zone = form.elements.tz;
  const address = new URL(location);
  if (!address.searchParams.has("tz") && form.elements.range.value !== "all" && !("zoneIsNew" in document.documentElement.dataset)) {
    address.searchParams.set("tz", zone.value);
    history.replaceState(null, "", address);
  }

  // Arrow keys change a closed menu at every press, so the keyboard applies with Enter or the button.
  let byKeyboard = false;
  form.addEventListener("pointerdown", () => (byKeyboard = false));
  form.addEventListener("keydown", ({ key, target }) => {
    byKeyboard = true;
    if (key === "Enter" && target.matches("select")) setTimeout(() => form.requestSubmit());
  });
  form.addEventListener("change", ({ target }) => {
    if (!byKeyboard && target.matches("select") && target.value !== "custom") form.requestSubmit();
  });
  form.addEventListener("formdata", ({ formData }) => {
    // A time field has no UTC offset, so it is ambiguous in a repeated hour. An unchanged field keeps its offset.
    for (const time of form.querySelectorAll("[data-exact]")) {
      if (time.value === time.defaultValue && zone.value === zone.defaultValue) formData.set(time.name, time.dataset.exact);
    }
    const unused = formData.get("range") === "custom" ? [] : ["from", "to"];
    for (const [name, value] of [...formData]) if (!value || unused.includes(name)) formData.delete(name);
  });
  // Going back restores the menus as they were left, which is not what the page shows.
  addEventListener("pageshow", () => form.reset());

  const closeMenus = (except) => {
    for (const menu of document.querySelectorAll(".dropdown[open]")) if (!menu.contains(except)) menu.open = false;
  };
  document.addEventListener("click", ({ target }) => closeMenus(target));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus(null));
})();
