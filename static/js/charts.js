// Draws each <div data-chart="ID"> from the Plotly figure in the JSON script of that id.
// Colours may be "var(--token)". A trace's `links`, one for each point, make its marks open a page.
(() => {
  const SERIES = [1, 2, 3, 4, 5, 6].map((n) => `var(--series-${n})`);
  const AXIS = { gridcolor: "var(--line)", linecolor: "var(--line)", zeroline: false, automargin: true, fixedrange: true, title: { standoff: 8 } };
  const THEME = {
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    colorway: SERIES,
    margin: { l: 4, r: 12, t: 8, b: 4 },
    hovermode: "closest",
    dragmode: false,
    hoverlabel: { bgcolor: "var(--surface)", bordercolor: "var(--line-strong)", font: { color: "var(--text)" }, align: "left" },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
    xaxis: { ...AXIS, showgrid: false },
    yaxis: AXIS,
  };

  // Plotly understands neither var() nor light-dark(), so the browser works each colour out.
  function palette(element) {
    const probe = element.appendChild(document.createElement("span"));
    const known = new Map();
    const resolve = (colour) => {
      if (!known.has(colour)) {
        probe.style.color = colour;
        known.set(colour, getComputedStyle(probe).color);
      }
      return known.get(colour);
    };
    return { resolve, done: () => probe.remove() };
  }

  // Plotly reads a subset of HTML in labels. Only a `...template` may use it; every other string stays text.
  function prepare(value, resolve, key = "") {
    if (Array.isArray(value)) return value.map((item) => prepare(item, resolve, key));
    if (value && typeof value === "object") {
      return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, prepare(item, resolve, name)]));
    }
    if (typeof value !== "string" || key === "links" || key.endsWith("template")) return value;
    if (key.includes("color") && value.startsWith("var(--")) return resolve(value);
    return value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("\n", "<br>");
  }

  function linkOf(trace, point) {
    if (trace.type === "sankey") return (point.source ? trace.link : trace.node).links?.[point.pointNumber];
    const at = point.pointNumber;
    return Array.isArray(at) ? trace.links?.[at[0]]?.[at[1]] : trace.links?.[at];
  }

  function followMarks(element, figure) {
    const target = ({ points: [point] }) => point && linkOf(figure.data[point.curveNumber ?? 0], point);
    element.on("plotly_hover", (event) => element.classList.toggle("on-link", Boolean(target(event))));
    element.on("plotly_unhover", () => element.classList.remove("on-link"));
    element.on("plotly_click", (event) => {
      const link = target(event);
      if (!link) return;
      if (event.event?.ctrlKey || event.event?.metaKey) window.open(link);
      else location.assign(link);
    });
  }

  // Level labels of many categories would overlap, so only as many are shown as the width has room for.
  function thinLabels({ xaxis, width }) {
    const labels = xaxis?.tickangle === 0 && xaxis.categoryarray;
    if (!labels) return;
    const needed = 7 * Math.max(...labels.map((label) => label.length)) + 14;
    const step = Math.ceil(labels.length / Math.max(Math.floor((width - 50) / needed), 1));
    xaxis.tickvals = labels.filter((_, place) => place % step === Math.floor(step / 2));
  }

  async function draw(element) {
    if (!element.isConnected || !element.offsetWidth) return;
    const figure = JSON.parse(document.getElementById(element.dataset.chart).textContent);
    const font = { family: getComputedStyle(element).fontFamily, size: 12, color: "var(--muted)" };
    const layout = { ...figure.layout, width: element.clientWidth, height: element.clientHeight };
    thinLabels(layout);
    const colours = palette(element);
    const [data, own, theme] = [figure.data, layout, { ...THEME, font }].map((part) => prepare(part, colours.resolve));
    colours.done();
    const isNew = !element.data;
    await Plotly.react(element, data, { ...own, template: { layout: theme } }, { displayModeBar: false });
    if (isNew) followMarks(element, figure);
    element.dataset.drawn = "";
  }

  // One chart at a time, nearest the screen first, so that a long page can be used while the rest are drawn.
  const waiting = new Set();
  const distance = (element) => Math.abs(element.getBoundingClientRect().top - innerHeight / 3);
  function drawNext() {
    const [nearest] = [...waiting].sort((a, b) => distance(a) - distance(b));
    waiting.delete(nearest);
    if (waiting.size) setTimeout(drawNext, 30);
    draw(nearest);
  }
  function drawSoon(element) {
    if (!waiting.size) setTimeout(drawNext, 30);
    waiting.add(element);
  }

  // A new chart reports its size too, so this draws it first, and again whenever its box changes.
  const sizes = new ResizeObserver((changes) => changes.forEach(({ target }) => drawSoon(target)));
  const all = () => document.querySelectorAll("[data-chart]");
  const watch = () => all().forEach((element) => sizes.observe(element));
  const redraw = () => all().forEach(drawSoon);

  watch();
  document.addEventListener("htmx:afterSettle", watch);
  document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
    if (!target.dataset?.chart) return;
    sizes.unobserve(target);
    Plotly.purge(target);
  });
  document.addEventListener("stopfirst:theme", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  matchMedia("print").addEventListener("change", () => all().forEach(draw));
})();
