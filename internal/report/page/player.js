// Plays a story back: it keeps the time, works the controls, and has the scenes and lanes drawn.

/** These are seconds of the story: a step by key, and what a replay shows before and after its correction. */
const [KEY_STEP, REPLAY_BEFORE, REPLAY_AFTER] = [1 / 60, 0.5, 0.3];
const REPLAY_SPEED = 0.25;

class Player {
  /** @param {HTMLElement} card */
  constructor(card) {
    const lists = { corrections: [], elsewhere: [], repeats: [], linkEvents: [], queue: [], predicted: [], confirmed: [], others: [] };
    /** @type {Playback} */
    const story = { ...lists, ...JSON.parse(all(card, "script")[0].textContent ?? "") };
    const cast = new Cast(story);
    this.card = card;
    this.story = story;
    this.time = story.start;
    this.speed = 1;
    /** @type {number | undefined} It is the animation frame that is awaited, while the story plays. */
    this.frame = undefined;
    /** @type {Correction | undefined} It is the one that is being replayed. */
    this.replayed = undefined;
    this.worlds = all(card, ".world").map((node) => new WorldScene(node, story, cast));
    this.scenes = [...this.worlds, ...all(card, ".close-up").map((node) => new CloseUpScene(node, story, cast))];
    this.lanes = new Lanes(all(card, ".lanes")[0], story);
    this.slider = Object.assign(card.getElementsByTagName("input")[0], { min: story.from, max: story.until });

    if (cast.upward === 2) all(card, ".world h3")[0].textContent = "From the side";
    all(card, ".if-resent")[0].hidden = !story.packets.some((packet) => packet.retransmission);
    drawOverview(all(card, ".overview")[0], story);
    this.enableButtons();
    this.enableScrubbing();
    card.addEventListener("keydown", (event) => this.press(event));
    card.hidden = false;
    this.draw();
    new ResizeObserver(() => this.draw()).observe(card);
  }

  enableButtons() {
    /** @type {Record<string, () => void>} */
    const actions = { previous: () => this.jump(-1), toggle: () => this.toggle(), next: () => this.jump(1), replay: () => this.replay() };
    for (const control of all(this.card, "[data-does]")) control.addEventListener("click", actions[control.dataset.does ?? ""]);
    for (const control of all(this.card, "[data-speed]")) control.addEventListener("click", () => this.setSpeed(Number(control.dataset.speed)));
    for (const { node } of this.worlds) {
      node.append(element("div", "buttons", button("−", () => this.zoom(1 / 2), "Show more of the world"), button("+", () => this.zoom(2), "Show less of the world")));
    }
  }

  enableScrubbing() {
    this.slider.addEventListener("input", () => this.pauseAt(this.slider.valueAsNumber));
    const { node } = this.lanes;
    let grabbed = { x: 0, time: 0 };
    node.addEventListener("pointerdown", (event) => {
      grabbed = { x: event.clientX, time: this.time };
      node.setPointerCapture(event.pointerId);
    });
    node.addEventListener("pointermove", (event) => {
      if (node.hasPointerCapture(event.pointerId)) this.pauseAt(grabbed.time + (grabbed.x - event.clientX) / this.lanes.pixelsPerSecond);
    });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const step = event.shiftKey ? 1 : KEY_STEP;
    const speeds = all(this.card, "[data-speed]").map((control) => Number(control.dataset.speed));
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      " ": event.target instanceof HTMLButtonElement ? undefined : () => this.toggle(),
      arrowleft: () => this.pauseAt(this.time - step),
      arrowright: () => this.pauseAt(this.time + step),
      home: () => this.pauseAt(this.story.from),
      end: () => this.pauseAt(this.story.until),
      p: () => this.jump(-1),
      n: () => this.jump(1),
      r: () => this.replay(),
      s: () => this.setSpeed(speeds.at(speeds.indexOf(this.speed) - 1) ?? 1),
      "+": () => this.zoom(2),
      "-": () => this.zoom(1 / 2),
    };
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  /** @param {number} speed */
  setSpeed(speed) {
    this.speed = speed;
    this.draw();
  }

  /** @param {number} factor */
  zoom(factor) {
    for (const world of this.worlds) world.zoom(factor);
    this.draw();
  }

  /**
   * @param {number} way It is 1 for the next correction, and -1 for the previous.
   * @returns {Correction | undefined}
   */
  neighbour(way) {
    const { corrections } = this.story;
    return way > 0 ? corrections.find((c) => c.at > this.time) : corrections.filter((c) => c.at < this.time).at(-1);
  }

  /** @param {number} way */
  jump(way) {
    const correction = this.neighbour(way);
    if (correction) this.pauseAt(correction.at);
  }

  /** Plays the latest correction slowly, and comes back to it. */
  replay() {
    const correction = this.replayed ?? between(this.story.corrections, -Infinity, this.time).at(-1) ?? this.neighbour(1);
    if (!correction) return;
    this.pauseAt(correction.at - REPLAY_BEFORE);
    this.replayed = correction;
    this.play();
  }

  toggle() {
    if (this.frame !== undefined) return this.pauseAt(this.time);
    if (this.time >= this.lastKept()) this.time = this.story.from;
    this.play();
  }

  lastKept() {
    return this.story.full[this.story.full.length - 1].until;
  }

  /** @param {number} time */
  pauseAt(time) {
    if (this.frame !== undefined) cancelAnimationFrame(this.frame);
    this.frame = this.replayed = undefined;
    this.time = clamp(time, this.story.from, this.story.until);
    this.draw();
  }

  /** @param {number} [last] When the last frame was drawn, in the browser's milliseconds. */
  play(last) {
    this.frame = requestAnimationFrame((now) => {
      // A tab that was hidden goes on from where it was.
      const passed = Math.min(now - (last ?? now), 250) / 1000;
      const time = this.time + passed * (this.replayed ? Math.min(this.speed, REPLAY_SPEED) : this.speed);
      const span = this.story.full.find((full) => full.until > time);
      if (this.replayed && (time > this.replayed.at + REPLAY_AFTER || !span)) return this.pauseAt(this.replayed.at);
      if (!span) return this.pauseAt(this.lastKept());
      this.time = Math.max(time, span.from);
      this.play(now);
    });
    this.draw();
  }

  draw() {
    const { card, time } = this;
    const playing = this.frame !== undefined;
    const kept = this.story.full.some((span) => span.from <= time && time <= span.until);
    for (const scene of this.scenes) scene.draw(time, kept);
    this.lanes.draw(time, kept, playing);

    this.slider.valueAsNumber = time;
    this.slider.ariaValueText = all(card, ".clock")[0].textContent = `${time.toFixed(2)} s`;
    setOn(card, "[data-does=toggle]", { "aria-label": playing ? "Pause" : "Play" });
    for (const [does, can] of Object.entries({ previous: this.neighbour(-1), next: this.neighbour(1), replay: this.story.corrections[0] })) {
      setOn(card, `[data-does=${does}]`, { "aria-disabled": String(!can) });
    }
    for (const control of all(card, "[data-speed]")) control.ariaPressed = String(Number(control.dataset.speed) === this.speed);
    this.drawCaption(kept, playing);
  }

  /**
   * @param {boolean} kept
   * @param {boolean} playing
   */
  drawCaption(kept, playing) {
    const { corrections, elsewhere } = this.story;
    const number = this.replayed ? corrections.indexOf(this.replayed) + 1 : countUntil(corrections, this.time);
    const latest = corrections[number - 1];
    const title = `Correction ${number} of ${corrections.length}${elsewhere.length > 0 ? " kept in full" : ""}`;
    /** @type {(Node | string)[]} */
    let parts = [];
    if (!kept) parts = ["Not kept in full, so playing skips it."];
    else if (latest && this.time - latest.at < 1) parts = [element("b", "", title), ` at ${latest.at.toFixed(2)} s · ${latest.text}`];
    // A screen reader speaks each change, which it could not keep up with in play.
    const caption = all(this.card, ".caption")[0];
    caption.ariaLive = playing ? "off" : "polite";
    if (element("p", "", ...parts).textContent !== caption.textContent) caption.replaceChildren(...parts);
  }
}

for (const card of all(document, ".player")) new Player(card);
