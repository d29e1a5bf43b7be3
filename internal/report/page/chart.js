// Tips and the cursor. The charts are already drawn, and every value is already
// worded, so this only finds the nearest stop. Places are percentages of a
// chart's whole width or height.

/** @typedef {{name: string, value: string, colour?: string}} Reading */
/** @typedef {{left: number, top: number, title: string, readings: Reading[]}} Stop */
/** @typedef {{from: number, until: number, scatter: boolean, stops: Stop[]}} Data */
/** @typedef {{left: number, width: number}} View The part of a chart that shows. */

/** @type {View} */
const WHOLE = { left: 0, width: 100 };
/** As in the style sheet. */
const PHONE = matchMedia("(max-width: 40rem)");

class Chart {
  /** @param {HTMLElement} figure */
  constructor(figure) {
    this.figure = figure;
    this.source = figure.dataset.chart ?? "";
    /** @type {Data} */
    this.data = JSON.parse(this.source);
    this.view = WHOLE;
    this.told = "";
    /** @type {Chart[]} Those that share its cursor, itself included. */
    this.peers = [this];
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
    this.closer = button("×", () => this.close(), "Close");
    this.show(undefined, false);

    const point = (/** @type {PointerEvent} */ event) => this.read(this.nearest(this.placeOf(event)), event.pointerType === "touch");
    this.plot.addEventListener("pointermove", point);
    this.plot.addEventListener("pointerdown", point);
    // A finger leaves as it lifts, which is when its owner wants to read.
    this.plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.close());
    this.plot.addEventListener("pointercancel", () => this.close());
    this.plot.addEventListener("blur", (event) => this.tip.hidden || event.relatedTarget === this.closer || this.close());
    this.plot.addEventListener("keydown", (event) => this.step(event));
    // The browser would show the plot alone, perhaps under the zoom bar.
    this.plot.addEventListener("focus", () => this.plot.matches(":focus-visible") && figure.scrollIntoView({ block: "nearest" }));
  }

  /** Takes up the data that a live page has put in the figure, with the cursor at the same time as before. */
  refresh() {
    const source = this.figure.dataset.chart ?? "";
    if (source === this.source) return;
    const before = this.data;
    this.source = source;
    this.data = JSON.parse(source);
    if (!this.stop) return;
    const left = placeOfTime(this.data, timeOfPlace(before, this.stop.left));
    this.stop = { ...this.stop, left };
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
   * Zoomed far in, the stop whose stretch fills the view may itself lie outside it.
   * @param {{left: number, top: number}} place
   * @returns {Stop | undefined}
   */
  nearest({ left, top }) {
    const weight = this.data.scatter ? this.plot.clientHeight / this.plot.clientWidth : 0;
    const distance = (/** @type {Stop} */ stop) => Math.hypot(stop.left - left, weight * (stop.top - top));
    const stops = this.data.stops.filter((stop) => !this.data.scatter || this.shows(stop.left));
    return stops.reduce((best, stop) => (distance(stop) < distance(best) ? stop : best), stops[0]);
  }

  /**
   * Moves the cursor as a key says, among the stops in view.
   * @param {KeyboardEvent} event
   */
  step(event) {
    const inView = this.data.stops.filter((stop) => this.shows(stop.left));
    /** @type {(Stop | undefined)[]} */
    const stops = inView.length > 0 ? inView : [this.nearest({ left: this.view.left + this.view.width / 2, top: 0 })];
    const tenth = Math.ceil(stops.length / 10);
    const by = { ArrowLeft: -1, ArrowRight: 1, PageUp: -tenth, PageDown: tenth, Home: -Infinity, End: Infinity }[event.key];
    if (!by || event.shiftKey || event.altKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    // The cursor may be at another chart's stop.
    const from = this.stop && (stops.includes(this.stop) ? this.stop : this.nearest(this.stop));
    this.read(stops[clamp(stops.indexOf(from) + by, 0, stops.length - 1)], false);
  }

  /**
   * @param {Stop | undefined} stop
   * @param {boolean} touched A finger needs a button to close the tip.
   */
  read(stop, touched) {
    if (!stop) return;
    const rows = stop.readings.map(({ name, value, colour }) =>
      element("div", "", colour ? element("i", `swatch dots ${colour}`) : "", name, element("b", "", value)));
    const words = [element("h4", "", stop.title), ...rows];
    const told = JSON.stringify([stop.title, stop.readings, touched]);
    // Worded again, the tip would be spoken again.
    if (told !== this.told || this.tip.hidden) this.tip.replaceChildren(touched ? this.closer : "", ...words);
    this.told = told;
    for (const peer of this.peers) peer.show(stop, peer === this);
  }

  close() {
    for (const peer of this.peers) peer.show(undefined, false);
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
}

/**
 * @param {Data} data
 * @param {number} left
 */
const timeOfPlace = ({ from, until }, left) => from + ((until - from) * left) / 100;

/**
 * @param {Data} data
 * @param {number} time
 */
const placeOfTime = ({ from, until }, time) => (100 * (time - from)) / (until - from);

const chartOf = oneEach((figure) => new Chart(figure));

/**
 * @param {ParentNode} parent
 * @returns {Chart[]}
 */
const chartsIn = (parent) => all(parent, ".chart").map(chartOf);

document.addEventListener("keydown", (event) => event.key === "Escape" && chartsIn(document).forEach((chart) => chart.close()));
document.addEventListener("pointerdown", ({ target }) => {
  for (const chart of chartsIn(document)) {
    if (!chart.tip.hidden && !chart.peers.some(({ plot, closer }) => plot === target || closer === target)) chart.close();
  }
});
