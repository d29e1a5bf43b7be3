// Zoom, for charts that share an axis of seconds. It only stretches that axis.

const NARROWEST = 0.5;
const LEAST_DRAG_PIXELS = 8;

/**
 * Lists round times, by the steps of chart.Time.
 * @param {number} from
 * @param {number} until
 * @returns {{at: number, label: string}[]}
 */
function timeTicks(from, until) {
  const least = (until - from) / 7;
  const power = 10 ** Math.floor(Math.log10(least));
  const steps = least > 10 ? [15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 14400, 43200, 86400] : [1, 2, 5, 10].map((n) => n * power);
  const step = steps.find((s) => s >= least) ?? least;
  const ticks = [];
  for (let i = Math.ceil(from / step); i * step <= until; i++) {
    const at = i * step;
    const parts = [Math.floor(at / 3600), Math.floor(at / 60) % 60, Math.round(at % 60)];
    const clock = parts.map((n, unit) => (n > 0 ? n + "hms"[unit] : "")).join("");
    ticks.push({ at, label: at < 60 || step < 15 ? `${Number(at.toFixed(4))}s` : clock });
  }
  return ticks;
}

/**
 * @param {Chart} chart
 * @param {View} view
 */
function stretch(chart, view) {
  const { figure, data } = chart;
  chart.view = view;
  figure.querySelector("svg")?.setAttribute("viewBox", `${view.left} 0 ${view.width} 100`);
  Object.assign(all(figure, ".sheet")[0].style, { left: `${chart.inView(0)}%`, width: `${1e4 / view.width}%` });
  for (const words of all(figure, ".words:not(.level)")) {
    const left = Number(words.dataset.left);
    words.style.setProperty("--left", `${chart.inView(left)}%`);
    words.hidden = !chart.shows(left);
  }
  const ticks = timeTicks(timeOfPlace(data, view.left), timeOfPlace(data, view.left + view.width)).map(({ at, label }) => {
    const tick = element("span", "", label);
    tick.style.left = `${chart.inView(placeOfTime(data, at))}%`;
    return tick;
  });
  all(figure, ".x-axis")[0].replaceChildren(...ticks);
}

class Timeline {
  /** @param {HTMLElement} card */
  constructor(card) {
    this.card = card;
    /** @type {Chart[]} */
    this.charts = [];
    /** @type {{from: number, until: number} | undefined} The seconds that show, if not all do. They stay as a live run grows. */
    this.span = undefined;
    /** @type {{chart: Chart, time: number, pixel: number} | undefined} Where a drag began. */
    this.drag = undefined;
    this.buttons = [
      button("←", () => this.pan(-0.5), "Earlier"),
      button("→", () => this.pan(0.5), "Later"),
      button("+", () => this.scale(0.5), "Zoom in"),
      button("−", () => this.scale(2), "Zoom out"),
      button("Show all", () => this.zoom(WHOLE)),
    ];
    card.prepend(element("div", "tools", element("span", "hint", "Drag to zoom, or press + and − in a chart"), ...this.buttons));
    card.addEventListener("keydown", (event) => {
      const by = { "+": 0.5, "=": 0.5, "-": 2 }[event.key];
      const step = { ArrowLeft: -0.5, ArrowRight: 0.5 }[event.key];
      // With these keys, the browser zooms the page.
      if (event.ctrlKey || event.metaKey) return;
      if (by) this.scale(by);
      if (step && event.shiftKey) this.pan(step);
    });
    this.enableDrag();
  }

  enableDrag() {
    const chartAt = (/** @type {Event} */ { target }) => this.charts.find(({ plot }) => plot === target);
    const dragged = (/** @type {PointerEvent} */ event) => {
      if (!this.drag) return undefined;
      const { chart, time } = this.drag;
      const [from, to] = [placeOfTime(chart.data, time), chart.placeOf(event).left];
      return { left: Math.min(from, to), width: Math.abs(to - from) };
    };
    const select = (/** @type {View} */ { left, width }) => {
      for (const chart of this.charts) {
        Object.assign(chart.selection.style, { left: `${chart.inView(left)}%`, width: `${(100 * width) / chart.view.width}%` });
      }
    };
    const drop = () => {
      this.drag = undefined;
      select({ left: this.charts[0].view.left, width: 0 });
    };
    this.card.addEventListener("dblclick", (event) => chartAt(event) && this.zoom(WHOLE));
    this.card.addEventListener("pointerdown", (event) => {
      const chart = chartAt(event);
      if (!chart || event.button !== 0) return;
      this.drag = { chart, time: timeOfPlace(chart.data, chart.placeOf(event).left), pixel: event.clientX };
      chart.plot.setPointerCapture(event.pointerId);
    });
    this.card.addEventListener("pointermove", (event) => {
      const view = dragged(event);
      if (view) select(view);
    });
    this.card.addEventListener("pointercancel", drop);
    this.card.addEventListener("pointerup", (event) => {
      const view = dragged(event);
      if (view && this.drag && Math.abs(event.clientX - this.drag.pixel) >= LEAST_DRAG_PIXELS) this.zoom(view);
      drop();
    });
  }

  /** Takes up the charts that the card has now. */
  refresh() {
    this.charts = chartsIn(this.card);
    for (const chart of this.charts) chart.peers = this.charts;
    const { data } = this.charts[0];
    const { from, until } = this.span ?? data;
    const left = placeOfTime(data, from);
    this.show(this.span ? { left, width: placeOfTime(data, until) - left } : WHOLE);
    const open = this.charts.find(({ tip }) => !tip.hidden);
    if (open?.stop) open.read(open.nearest(open.stop), open.closer.isConnected);
  }

  /** @param {View} view */
  show(view) {
    const { left, width } = view;
    for (const chart of this.charts) stretch(chart, view);
    this.card.classList.toggle("zoomed", width < 100);
    const idle = [left === 0, left >= 100 - width, width <= NARROWEST, width === 100, width === 100];
    this.buttons.forEach((made, i) => (made.ariaDisabled = String(idle[i])));
  }

  /** @param {View} wanted */
  zoom(wanted) {
    const width = clamp(wanted.width, NARROWEST, 100);
    const left = clamp(wanted.left, 0, 100 - width);
    const [first] = this.charts;
    this.span = width < 100 ? { from: timeOfPlace(first.data, left), until: timeOfPlace(first.data, left + width) } : undefined;
    this.show({ left, width });
    first.close();
  }

  /** @param {number} by */
  scale(by) {
    const { view, stop } = this.charts[0];
    const centre = stop?.left ?? view.left + view.width / 2;
    this.zoom({ left: centre - (view.width * by) / 2, width: view.width * by });
  }

  /** @param {number} by */
  pan(by) {
    const { left, width } = this.charts[0].view;
    this.zoom({ left: left + by * width, width });
  }
}

const timelineOf = oneEach((card) => new Timeline(card));

document.addEventListener("keydown", (event) => event.key === "Escape" && all(document, ".timeline").forEach((card) => timelineOf(card).zoom(WHOLE)));
