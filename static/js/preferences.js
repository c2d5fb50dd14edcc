// Runs before the first paint, so that the chosen theme never flashes.
(() => {
  const root = document.documentElement;
  root.classList.add("scripted");
  const theme = localStorage.getItem("stopfirst.theme");
  if (theme) root.dataset.theme = theme;

  // The server draws times and chart buckets in the viewer's zone, which it learns from this cookie.
  const zone = localStorage.getItem("stopfirst.zone") || Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cookie = `stopfirst_tz=${encodeURIComponent(zone)}`;
  const known = () => document.cookie.split("; ").includes(cookie);
  if (known()) return;
  root.dataset.zoneIsNew = "";
  document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`;
  addEventListener("DOMContentLoaded", () => {
    if (known() && zone !== root.dataset.timeZone && document.querySelector(".frame")) location.reload();
  });
})();
