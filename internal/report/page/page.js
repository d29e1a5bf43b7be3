// Hover and zoom. The charts are already drawn, and every value is already
// worded, so this only finds the nearest stop and stretches the time axis.
// Places are percentages of a chart's whole width or height.

/** @typedef {{name: string, value: string, colour?: string}} Reading */
/** @typedef {{left: number, top: number, title: string, readings: Reading[]}} Stop */
/** @typedef {{from: number, until: number, scatter: boolean, stops: Stop[]}} Data */
/** @typedef {{left: number, width: number}} View The part of a chart that shows. */

/** @type {View} */
const WHOLE = { left: 0, width: 100 };
const NARROWEST = 0.5;
const LEAST_DRAG_PIXELS = 8;

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
const all = (parent, selector) => [...parent.querySelectorAll(selector)].filter((node) => node instanceof HTMLElement);

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children Strings stay text.
 * @returns {HTMLElement}
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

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

class Chart {
  /** @param {HTMLElement} figure */
  constructor(figure) {
    this.figure = figure;
    /** @type {Data} */
    this.data = JSON.parse(figure.dataset.chart ?? "");
    this.view = WHOLE;
    /** @type {Stop | undefined} */
    this.stop = undefined;
    this.plot = all(figure, ".plot")[0];
    this.cursor = element("div", this.data.scatter ? "cursor ring" : "cursor");
    this.selection = element("div", "selection");
    this.tip = element("div", "tip");
    this.tip.role = "status";
    this.plot.append(this.selection, this.cursor, this.tip);
    this.show(undefined, false);
  }

  /**
   * Tells where a place lies in the part that shows.
   * @param {number} left
   */
  inView(left) {
    return (100 * (left - this.view.left)) / this.view.width;
  }

  /** @param {number} left */
  shows(left) {
    return left >= this.view.left && left <= this.view.left + this.view.width;
  }

  /** @param {PointerEvent} event */
  placeOf(event) {
    const box = this.plot.getBoundingClientRect();
    return {
      left: this.view.left + this.view.width * clamp((event.clientX - box.left) / box.width, 0, 1),
      top: (100 * (event.clientY - box.top)) / box.height,
    };
  }

  /**
   * @param {{left: number, top: number}} place
   * @returns {Stop | undefined}
   */
  nearest({ left, top }) {
    const weight = this.data.scatter ? this.plot.clientHeight / this.plot.clientWidth : 0;
    const distance = (/** @type {Stop} */ stop) => Math.hypot(stop.left - left, weight * (stop.top - top));
    const { stops } = this.data;
    return stops.reduce((best, stop) => (distance(stop) < distance(best) ? stop : best), stops[0]);
  }

  /**
   * @param {Stop | undefined} stop
   * @param {boolean} withTip
   */
  show(stop, withTip) {
    this.stop = stop;
    this.cursor.hidden = !stop || !this.shows(stop.left);
    this.tip.hidden = !stop || !withTip;
    if (!stop) return;
    const left = clamp(this.inView(stop.left), 0, 100);
    this.cursor.style.left = `${left}%`;
    this.cursor.style.top = this.data.scatter ? `${stop.top}%` : "0";
    if (withTip) this.tell(stop, (left / 100) * this.plot.clientWidth);
  }

  /**
   * @param {Stop} stop
   * @param {number} x The cursor's place, in pixels.
   */
  tell(stop, x) {
    const rows = stop.readings.map(({ name, value, colour }) =>
      element("div", "", colour ? element("i", `swatch dots ${colour}`) : "", name, element("b", "", value)));
    this.tip.replaceChildren(element("h4", "", stop.title), ...rows);
    const gap = 14;
    const room = this.plot.clientWidth - this.tip.offsetWidth;
    const beside = x + gap <= room ? x + gap : x - gap - this.tip.offsetWidth;
    this.tip.style.left = `${Math.max(beside, Math.min(room, 0))}px`;
    this.tip.style.top = this.data.scatter ? `calc(${stop.top}% + ${gap}px)` : "0";
  }

  /** @param {View} view */
  zoom(view) {
    this.view = view;
    this.figure.querySelector("svg")?.setAttribute("viewBox", `${view.left} 0 ${view.width} 100`);
    Object.assign(all(this.figure, ".sheet")[0].style, { left: `${this.inView(0)}%`, width: `${1e4 / view.width}%` });
    for (const words of all(this.figure, ".words:not(.level)")) {
      const left = Number(words.dataset.left);
      words.style.left = `${this.inView(left)}%`;
      words.hidden = !this.shows(left);
    }
    const seconds = (this.data.until - this.data.from) / 100;
    const from = this.data.from + view.left * seconds;
    const length = view.width * seconds;
    const ticks = timeTicks(from, from + length).map(({ at, label }) => {
      const tick = element("span", "", label);
      tick.style.left = `${(100 * (at - from)) / length}%`;
      return tick;
    });
    all(this.figure, ".x-axis")[0].replaceChildren(...ticks);
    this.show(undefined, false);
  }
}

/**
 * Lets the pointer and the arrow keys read charts that share one cursor.
 * @param {Chart[]} charts
 */
function enableReading(charts) {
  for (const chart of charts) {
    const read = (/** @type {Stop | undefined} */ stop) => {
      for (const other of charts) other.show(stop && other !== chart ? other.nearest(stop) : stop, other === chart);
    };
    const point = (/** @type {PointerEvent} */ event) => read(chart.nearest(chart.placeOf(event)));
    chart.plot.addEventListener("pointermove", point);
    chart.plot.addEventListener("pointerdown", point);
    // A finger leaves as it lifts, which is when its owner wants to read.
    chart.plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || read(undefined));
    chart.plot.addEventListener("blur", () => chart.tip.hidden || read(undefined));
    chart.plot.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const stops = chart.data.stops.filter((stop) => chart.shows(stop.left));
      read(stops[clamp(chart.stop ? stops.indexOf(chart.stop) + step : 0, 0, stops.length - 1)]);
    });
  }
}

/**
 * @param {HTMLElement} timeline
 * @param {Chart[]} charts
 */
function enableZoom(timeline, charts) {
  const [hint, reset] = all(timeline, ".hint, button");
  const zoom = (/** @type {View} */ view) => {
    for (const chart of charts) chart.zoom(view);
    hint.hidden = timeline.classList.toggle("zoomed", view !== WHOLE);
    reset.hidden = !hint.hidden;
  };
  const select = (/** @type {View} */ { left, width }) => {
    for (const chart of charts) {
      Object.assign(chart.selection.style, { left: `${chart.inView(left)}%`, width: `${(100 * width) / chart.view.width}%` });
    }
  };
  hint.hidden = false;
  reset.addEventListener("click", () => zoom(WHOLE));
  timeline.addEventListener("keydown", (event) => event.key === "Escape" && zoom(WHOLE));

  for (const chart of charts) {
    /** @type {{left: number, pixel: number} | undefined} */
    let start;
    const dragged = (/** @type {number} */ from, /** @type {PointerEvent} */ event) => {
      const to = chart.placeOf(event).left;
      return { left: Math.min(from, to), width: Math.abs(to - from) };
    };
    const drop = () => {
      start = undefined;
      select({ left: chart.view.left, width: 0 });
    };
    chart.plot.addEventListener("dblclick", () => zoom(WHOLE));
    chart.plot.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      start = { left: chart.placeOf(event).left, pixel: event.clientX };
      chart.plot.setPointerCapture(event.pointerId);
    });
    chart.plot.addEventListener("pointermove", (event) => start && select(dragged(start.left, event)));
    chart.plot.addEventListener("pointercancel", drop);
    chart.plot.addEventListener("pointerup", (event) => {
      if (start && Math.abs(event.clientX - start.pixel) >= LEAST_DRAG_PIXELS) {
        const { left, width } = dragged(start.left, event);
        zoom({ left: Math.min(left, 100 - NARROWEST), width: Math.max(width, NARROWEST) });
      }
      drop();
    });
  }
}

for (const figure of all(document, ".gallery .chart")) enableReading([new Chart(figure)]);
for (const timeline of all(document, ".timeline")) {
  const charts = all(timeline, ".chart").map((figure) => new Chart(figure));
  enableReading(charts);
  enableZoom(timeline, charts);
}
