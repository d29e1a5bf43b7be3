// Tips, zoom and buttons. The charts are already drawn, and every value is already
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
/** As in the style sheet: the rows of a clipped table, and a phone's width. */
const ROWS_SHOWN = 12;
const PHONE = matchMedia("(max-width: 40rem)");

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
 * @param {string} text
 * @param {() => void} press
 * @param {string} [name] What a symbol is called.
 * @returns {HTMLElement}
 */
function button(text, press, name) {
  const made = element("button", "", text);
  if (name) made.title = made.ariaLabel = name;
  made.addEventListener("click", press);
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
    // A screen reader passes keys only to an application, and speaks changes
    // only in a region that was there before and lies outside any image.
    Object.assign(this.plot, { role: "application", ariaRoleDescription: "chart" });
    this.plot.append(this.selection, this.cursor);
    const region = Object.assign(element("div", "", this.tip), { role: "status" });
    this.frame = all(figure, ".frame")[0];
    this.frame.append(region);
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
    const stops = this.data.stops.filter((stop) => this.shows(stop.left));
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
    if (withTip) this.place(stop, (left / 100) * this.plot.clientWidth);
  }

  /**
   * Words the tip.
   * @param {Stop} stop
   * @param {Node | string} closer
   */
  tell(stop, closer) {
    const rows = stop.readings.map(({ name, value, colour }) =>
      element("div", "", colour ? element("i", `swatch dots ${colour}`) : "", name, element("b", "", value)));
    this.tip.replaceChildren(closer, element("h4", "", stop.title), ...rows);
  }

  /**
   * Sets the tip beside the cursor or, on a phone, clear of the whole plot.
   * @param {Stop} stop
   * @param {number} x The cursor's place, in pixels.
   */
  place(stop, x) {
    const gap = 14;
    const { offsetWidth: width, offsetHeight: height } = this.tip;
    const room = this.frame.clientWidth - width;
    const cursor = this.plot.offsetLeft + x;
    let left = cursor + gap <= room ? cursor + gap : cursor - gap - width;
    let top = this.data.scatter ? (stop.top / 100) * this.plot.clientHeight + gap : 0;
    if (PHONE.matches) {
      left = Math.min(cursor - width / 2, room);
      top = this.frame.getBoundingClientRect().bottom + height <= innerHeight ? this.frame.clientHeight : -height - gap / 2;
    }
    Object.assign(this.tip.style, { left: `${Math.max(left, Math.min(room, 0))}px`, top: `${top}px` });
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
  const close = () => charts.forEach((chart) => chart.show(undefined, false));
  const closer = button("×", close, "Close");
  document.addEventListener("keydown", (event) => event.key === "Escape" && close());
  document.addEventListener("pointerdown", ({ target }) => target === closer || charts.some(({ plot }) => plot === target) || close());

  for (const chart of charts) {
    const read = (/** @type {Stop | undefined} */ stop, touched = false) => {
      if (!stop) return;
      // Worded again, the tip would be spoken again.
      if (stop !== chart.stop || chart.tip.hidden) chart.tell(stop, touched ? closer : "");
      for (const other of charts) other.show(stop, other === chart);
    };
    const point = (/** @type {PointerEvent} */ event) => read(chart.nearest(chart.placeOf(event)), event.pointerType === "touch");
    chart.plot.addEventListener("pointermove", point);
    chart.plot.addEventListener("pointerdown", point);
    // A finger leaves as it lifts, which is when its owner wants to read.
    chart.plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || close());
    chart.plot.addEventListener("pointercancel", close);
    chart.plot.addEventListener("blur", (event) => chart.tip.hidden || event.relatedTarget === closer || close());
    chart.plot.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step || event.shiftKey || event.altKey || event.metaKey) return;
      event.preventDefault();
      const stops = chart.data.stops.filter((stop) => chart.shows(stop.left));
      // The cursor may be at another chart's stop.
      const from = chart.stop && (stops.includes(chart.stop) ? chart.stop : chart.nearest(chart.stop));
      read(stops[clamp(from ? stops.indexOf(from) + step : 0, 0, stops.length - 1)]);
    });
  }
}

/**
 * @param {HTMLElement} timeline
 * @param {Chart[]} charts
 */
function enableZoom(timeline, charts) {
  const zoom = (/** @type {View} */ wanted) => {
    const width = clamp(wanted.width, NARROWEST, 100);
    const left = clamp(wanted.left, 0, 100 - width);
    for (const chart of charts) chart.zoom({ left, width });
    timeline.classList.toggle("zoomed", width < 100);
    const idle = [left === 0, left === 100 - width, width === NARROWEST, width === 100, width === 100];
    buttons.forEach((made, i) => (made.ariaDisabled = String(idle[i])));
  };
  const scale = (/** @type {number} */ by) => {
    const { view, stop } = charts[0];
    const centre = stop?.left ?? view.left + view.width / 2;
    zoom({ left: centre - (view.width * by) / 2, width: view.width * by });
  };
  const pan = (/** @type {number} */ by) => {
    const { left, width } = charts[0].view;
    zoom({ left: left + by * width, width });
  };
  const buttons = [
    button("←", () => pan(-0.5), "Earlier"),
    button("→", () => pan(0.5), "Later"),
    button("+", () => scale(0.5), "Zoom in"),
    button("−", () => scale(2), "Zoom out"),
    button("Show all", () => zoom(WHOLE)),
  ];
  const select = (/** @type {View} */ { left, width }) => {
    for (const chart of charts) {
      Object.assign(chart.selection.style, { left: `${chart.inView(left)}%`, width: `${(100 * width) / chart.view.width}%` });
    }
  };
  timeline.prepend(element("div", "tools", element("span", "hint", "Drag to zoom, or press + and − in a chart"), ...buttons));
  zoom(WHOLE);
  document.addEventListener("keydown", (event) => event.key === "Escape" && zoom(WHOLE));
  timeline.addEventListener("keydown", (event) => {
    const by = { "+": 0.5, "=": 0.5, "-": 2 }[event.key];
    const step = { ArrowLeft: -0.5, ArrowRight: 0.5 }[event.key];
    // With these keys, the browser zooms the page.
    if (event.ctrlKey || event.metaKey) return;
    if (by) scale(by);
    if (step && event.shiftKey) pan(step);
  });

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
      if (start && Math.abs(event.clientX - start.pixel) >= LEAST_DRAG_PIXELS) zoom(dragged(start.left, event));
      drop();
    });
  }
}

/**
 * Keeps a wide table's row names in sight, and tells of the columns and rows that are not.
 * @param {HTMLElement} scroll
 */
function enableTable(scroll) {
  const rows = all(scroll, "tr");
  const sign = element("div", "tools", button("More columns →", () => scroll.scrollBy({ left: scroll.clientWidth / 3 })));
  const mark = () => {
    const more = scroll.classList.toggle("more", scroll.scrollLeft + scroll.clientWidth < scroll.scrollWidth - 1);
    sign.hidden = scroll.scrollWidth <= scroll.clientWidth + 1;
    scroll.classList.toggle("moved", scroll.scrollLeft > 0);
    sign.children[0].ariaDisabled = String(!more);
  };
  const pin = () => {
    const widths = all(rows[0], ".label").map((head) => head.getBoundingClientRect().width);
    let left = widths[0];
    scroll.style.scrollPaddingLeft = `${left}px`;
    for (let column = 1; column < widths.length; left += widths[column++]) {
      // The figures need the rest of the room.
      const fits = left + widths[column] <= 0.6 * scroll.clientWidth;
      if (fits) scroll.style.scrollPaddingLeft = `${left + widths[column]}px`;
      for (const cell of all(scroll, `.label:nth-child(${column + 1})`)) {
        cell.classList.toggle("pinned", fits);
        cell.style.left = `${left}px`;
      }
    }
  };
  scroll.before(sign);
  mark();
  scroll.addEventListener("scroll", mark);
  new ResizeObserver(() => requestAnimationFrame(() => (pin(), mark()))).observe(scroll);

  const count = rows.length - 1;
  if (count <= 3 * ROWS_SHOWN) return;
  const toggle = () => {
    more.ariaExpanded = String(!scroll.classList.toggle("clipped"));
    more.textContent = more.ariaExpanded === "true" ? `Show the first ${ROWS_SHOWN}` : `Show all ${count.toLocaleString("en")} rows`;
  };
  const more = button("", () => (toggle(), more.ariaExpanded === "true" || more.scrollIntoView({ block: "nearest" })));
  scroll.after(element("div", "tools", more));
  toggle();
}

/** @param {HTMLElement} code */
function enableCopy(code) {
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent ?? "");
      copy.textContent = "Copied";
    } catch {
      // A page served over plain HTTP, or in a frame, has no clipboard.
      getSelection()?.selectAllChildren(code);
      copy.textContent = "Selected";
    }
    setTimeout(() => (copy.textContent = "Copy"), 3000);
  });
  copy.ariaLive = "polite";
  const row = element("div", "code");
  code.before(row);
  row.append(code, copy);
}

all(document, ".scroll").forEach(enableTable);
all(document, "pre").forEach(enableCopy);
for (const figure of all(document, ".gallery .chart")) enableReading([new Chart(figure)]);
for (const timeline of all(document, ".timeline")) {
  const charts = all(timeline, ".chart").map((figure) => new Chart(figure));
  enableReading(charts);
  enableZoom(timeline, charts);
}
