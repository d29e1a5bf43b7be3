// Draws packets, the input queue and corrections against time: the seconds round the playhead, and the whole story under them.

/** It is the share of the lanes that lies before the playhead, where a correction's causes are. */
const PAST = 0.7;

/** @type {Record<string, string>} */
const FATES = { loss: "lost", outage: "lost in an outage", link_queue: "lost to a full queue", mtu: "over the MTU", rebind: "sent to an old address" };

/**
 * Shades what was not kept, and the link's events.
 * @param {HTMLElement} shades
 * @param {Playback} story
 * @param {Span} shown
 * @param {boolean} named
 */
function drawShades(shades, story, shown, named) {
  /** @type {(span: Span, className: string, name?: string) => HTMLElement[]} */
  const shade = (span, className, name) => {
    const [left, right] = [span.from, span.until].map((time) => 100 * clamp((time - shown.from) / (shown.until - shown.from), 0, 1));
    if (left >= right) return [];
    const made = element("div", `shade ${className}`, named && name ? element("span", "", name) : "");
    Object.assign(made.style, { left: `${left}%`, width: `${right - left}%` });
    return [made];
  };
  const ends = [-Infinity, ...story.full.map((span) => span.until)];
  shades.replaceChildren(
    ...ends.flatMap((from, i) => shade({ from, until: story.full[i]?.from ?? Infinity }, "unkept")),
    ...story.linkEvents.flatMap((event) => shade(event, "invalid", event.name)),
  );
}

/**
 * Tells how high a correction stands, from 0 to 1.
 * @param {Playback} story
 * @param {Correction} correction
 */
const heightOf = (story, correction) => (story.ceiling > 0 ? 0.25 + 0.75 * Math.min(correction.distance_m / story.ceiling, 1) : 1);

/**
 * @param {HTMLElement} overview
 * @param {Playback} story
 */
function drawOverview(overview, story) {
  /** @type {(time: number, from: number, to: number) => Pixel[]} */
  const upright = (time, from, to) => [from, to].map((y) => [(100 * (time - story.from)) / (story.until - story.from), y]);
  const stems = [...story.corrections.map((c) => upright(c.at, 100, 100 - 70 * heightOf(story, c))), ...story.elsewhere.map((at) => upright(at, 100, 85))];
  drawShades(all(overview, ".shades")[0], story, story, false);
  setOn(overview, ".drops", { d: pathOf(story.packets.filter((packet) => packet.fate in FATES).map((packet) => upright(packet.at, 0, 20))) });
  setOn(overview, ".stems", { d: pathOf(stems) });
}

class Lanes {
  /**
   * @param {HTMLElement} node
   * @param {Playback} story
   */
  constructor(node, story) {
    this.node = node;
    this.story = story;
    this.axis = all(node, ".x-axis")[0];
    this.ways = ["up", "down"].map((direction) => {
      const packets = story.packets.filter((packet) => packet.direction === direction);
      const delays = packets.flatMap((packet) => (packet.fate in FATES ? [] : [packet.delay ?? 0]));
      return { direction, packets, usual: quantile(delays, 0.5) ?? 0, longest: delays.reduce((a, b) => Math.max(a, b), 0) };
    });
    this.deepest = story.queue.reduce((most, { depth, target }) => Math.max(most, depth, target ?? 0), 1);
    /** @type {Span} */
    this.shown = { from: 0, until: 0 };
    this.pixelsPerSecond = 1;
  }

  /** @param {number} time */
  x(time) {
    return (time - this.shown.from) * this.pixelsPerSecond;
  }

  /**
   * @param {number} time
   * @param {boolean} kept Whether the story has that time in full.
   * @param {boolean} moving Whether time passes by itself.
   */
  draw(time, kept, moving) {
    const width = this.axis.clientWidth;
    const seconds = clamp(width / 400, 1.2, 3);
    // With reduced motion, the lanes stand still and turn over like pages.
    const standsStill = moving && REDUCED_MOTION.matches && time >= this.shown.from && time < this.shown.until;
    const from = standsStill ? this.shown.from : time - (moving && REDUCED_MOTION.matches ? 0 : PAST * seconds);
    this.shown = { from, until: from + seconds };
    this.pixelsPerSecond = width / seconds;

    drawShades(all(this.node, ".shades")[0], this.story, this.shown, true);
    all(this.node, ".playhead")[0].style.width = `${width - this.x(time)}px`;
    const ticks = timeTicks(from, from + seconds).filter(({ at }) => at >= 0 && this.x(at) > 12 && this.x(at) < width - 12);
    this.axis.replaceChildren(...ticks.map(({ at, label }) => this.label(at, label)));
    for (const way of this.ways) this.drawLane(way.direction, kept, (lane, height) => this.drawPackets(lane, height, time, way));
    this.drawLane("queue", kept, (lane, height) => this.drawQueue(lane, height, time));
    this.drawLane("fixes", kept, (lane, height) => this.drawCorrections(lane, height, time));
  }

  /**
   * @param {number} time
   * @param {string} text
   */
  label(time, text) {
    const made = element("span", "", text);
    made.style.left = `${this.x(time)}px`;
    return made;
  }

  /**
   * @param {string} name Of a lane that the story need not have.
   * @param {boolean} kept
   * @param {(lane: HTMLElement, height: number) => string} draw It returns what the lane reads at the playhead.
   */
  drawLane(name, kept, draw) {
    for (const lane of all(this.node, `.lane.${name}`)) {
      const reading = draw(lane, lane.querySelector("svg")?.clientHeight ?? 0);
      all(lane, "p")[0].textContent = kept ? reading : "";
    }
  }

  /**
   * Each packet enters at the top, and leaves at the bottom as late as it was delayed.
   * @param {HTMLElement} lane
   * @param {number} height
   * @param {number} time
   * @param {{packets: Packet[], usual: number, longest: number}} way
   */
  drawPackets(lane, height, time, { packets, usual, longest }) {
    /** @type {Record<string, Pixel[][]>} */
    const lines = { arrived: [], resent: [], dropped: [] };
    for (const { at, fate, delay = 0, retransmission } of between(packets, this.shown.from - longest, this.shown.until)) {
      if (fate in FATES) {
        const [x, y] = [this.x(at + usual / 2), height / 2];
        lines.dropped.push([[this.x(at), 0], [x, y]], [[x - 3, y - 3], [x + 3, y + 3]], [[x - 3, y + 3], [x + 3, y - 3]]);
      } else {
        lines[retransmission ? "resent" : "arrived"].push([[this.x(at), 0], [this.x(at + delay), height]]);
      }
    }
    for (const [name, ofKind] of Object.entries(lines)) setOn(lane, `.${name}`, { d: pathOf(ofKind) });
    const last = between(packets, this.shown.from, time).at(-1);
    return last ? `${last.bytes} B, ${FATES[last.fate] ?? `took ${Math.round(1000 * (last.delay ?? 0))} ms`}` : "silent";
  }

  /**
   * @param {HTMLElement} lane
   * @param {number} height
   * @param {number} time
   */
  drawQueue(lane, height, time) {
    const { from, until } = this.shown;
    const y = (/** @type {number} */ inputs) => (height - 3) * (1 - (0.9 * inputs) / this.deepest);
    const samples = between(this.story.queue, from - 1, until + 1);
    // A value holds until the next, but not through a silence.
    const holds = 0.25;
    /** @type {(read: (sample: Queue) => number | undefined) => Pixel[][]} */
    const steps = (read) => {
      /** @type {Pixel[][]} */
      const lines = [];
      let end = -Infinity;
      samples.forEach((sample, i) => {
        const value = read(sample);
        if (value === undefined) return;
        if (sample.at > end) lines.push([]);
        end = Math.min(samples[i + 1]?.at ?? sample.at, sample.at + holds);
        lines[lines.length - 1].push([this.x(sample.at), y(value)], [this.x(end), y(value)]);
      });
      return lines;
    };
    const depths = steps((sample) => sample.depth);
    const repeats = this.story.repeats.filter((span) => span.until >= from && span.from <= until);
    setOn(lane, ".depth", { d: pathOf(depths) });
    setOn(lane, ".tint", { d: pathOf(depths.map((line) => [[line[0][0], y(0)], ...line, [line[line.length - 1][0], y(0)]])) });
    setOn(lane, ".target", { d: pathOf(steps((sample) => sample.target)) });
    setOn(lane, ".repeats", { d: pathOf(repeats.map((span) => [[this.x(span.from), y(0)], [this.x(span.until), y(0)]])) });
    const last = between(samples, time - holds, time).at(-1);
    return last ? `${last.depth} waiting${last.target === undefined ? "" : `, target ${Number(last.target.toFixed(1))}`}` : "";
  }

  /**
   * @param {HTMLElement} lane
   * @param {number} height
   * @param {number} time
   */
  drawCorrections(lane, height, time) {
    const shown = between(this.story.corrections, this.shown.from, this.shown.until);
    /** @type {(correction: Correction) => Pixel} */
    const head = (correction) => [this.x(correction.at), height - (height - 8) * heightOf(this.story, correction)];
    setOn(lane, ".stems", { d: pathOf(shown.map((c) => [[this.x(c.at), height], head(c)])) });
    setOn(lane, ".heads", { d: pathOf(shown.map((c) => [head(c)])) });
    const letterWidth = 7;
    const hasRoom = shown.filter((c, i) => this.x(shown[i + 1]?.at ?? Infinity) - this.x(c.at) > letterWidth * (c.cause.length + 1));
    all(lane, ".causes")[0].replaceChildren(...hasRoom.map((c) => this.label(c.at, c.cause)));
    return `${between(shown, time - 1, time).length} in the last second`;
  }
}
