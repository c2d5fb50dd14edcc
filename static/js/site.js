// What every page shares: notices, htmx's failures, the theme and the menu.
window.stopfirst = {
  notify(text, kind = "error") {
    const notice = Object.assign(document.createElement("p"), { className: `notice ${kind}`, textContent: text });
    document.getElementById("toasts")?.replaceChildren(notice);
    setTimeout(() => notice.remove(), kind === "error" ? 10000 : 4000);
  },
  csrfToken: () => document.cookie.match(/(?:^|; )stopfirst_csrf=([^;]+)/)?.[1] ?? "",
};

// The cookie is current even after a new sign-in in another tab, which a form's own token is not.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = stopfirst.csrfToken();
  delete detail.parameters.csrfmiddlewaretoken;
});

// htmx ignores 4xx bodies. A form that comes back as HTML, with its errors, should be shown.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const isHtml = detail.xhr.getResponseHeader("Content-Type")?.startsWith("text/html");
  if (isHtml && [409, 422].includes(detail.xhr.status)) Object.assign(detail, { shouldSwap: true, isError: false });
});

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const isText = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  stopfirst.notify(isText ? xhr.responseText : `The server answered ${xhr.status}.`);
});
for (const failure of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, ({ detail }) => {
    const notices = {
      "htmx:sendError": "Not sent: the server can't be reached. What you typed is still here, so try again.",
      "htmx:timeout": "The server did not answer, so this may not have been saved. What you typed is still here.",
    };
    const isRead = detail.requestConfig.verb === "get";
    stopfirst.notify(isRead ? "The server can't be reached. This page may be out of date." : notices[failure]);
  });
}

document.addEventListener("click", ({ target }) => {
  const menu = target.closest("[data-toggle-menu]");
  menu?.setAttribute("aria-expanded", menu.getAttribute("aria-expanded") !== "true");

  const copied = document.getElementById(target.closest("[data-copy]")?.dataset.copy);
  if (copied) {
    // Browsers offer no clipboard over plain HTTP, so the text is also selected for Ctrl+C.
    getSelection().selectAllChildren(copied);
    navigator.clipboard?.writeText(copied.textContent).then(() => stopfirst.notify("Copied.", "success"));
  }

  if (target.closest("[data-toggle-theme]")) {
    const root = document.documentElement;
    const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    root.dataset.theme = current === "dark" ? "light" : "dark";
    localStorage.setItem("stopfirst.theme", root.dataset.theme);
    document.dispatchEvent(new Event("stopfirst:theme"));
  }
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The time zone for every page. A blank field goes back to the browser's own.
document.addEventListener("focusin", ({ target }) => {
  if (target.list?.id !== "zones" || target.list.children.length) return;
  target.list.append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((name) => new Option(name)));
});
document.getElementById("choose-zone")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = event.target.elements.zone.value.trim();
  try {
    if (/^[+-]/.test(typed)) throw new RangeError("An offset is no zone");
    localStorage.setItem("stopfirst.zone", typed && new Intl.DateTimeFormat("en", { timeZone: typed }).resolvedOptions().timeZone);
  } catch {
    return stopfirst.notify("Time zone must be a zone's name, such as Asia/Kolkata.");
  }
  const address = new URL(location);
  address.searchParams.delete("tz");
  history.replaceState(null, "", address);
  location.reload();
});
