// Refuse a file that is too large before it is sent. The server checks as well.
document.addEventListener("change", ({ target }) => {
  const limit = Number(target.closest("[data-max-bytes]")?.dataset.maxBytes);
  if (!limit) return;
  const tooLarge = target.files[0]?.size > limit;
  target.setCustomValidity(tooLarge ? `This file is larger than the limit of ${limit / 2 ** 20} MB. Split it, or use stopfirst import.` : "");
  target.reportValidity();
});
