// Draws the players at one time. Each picture depends on that time alone, so scrubbing shows what playing does.

/** @typedef {[number, number]} Pixel */

const REDUCED_MOTION = matchMedia("(prefers-reduced-motion: reduce)");
/** These are seconds of the story. */
const [TRAIL_LASTS, SNAP_LASTS] = [2, 0.6];

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {Record<string, string | number>} attributes
 */
function setOn(parent, selector, attributes) {
  for (const [name, value] of Object.entries(attributes)) parent.querySelector(selector)?.setAttribute(name, String(value));
}

/**
 * Spells lines for a path. One of a single pixel is a dot.
 * @param {Pixel[][]} lines
 */
const pathOf = (lines) => lines.map((line) => `M${line.map(([x, y]) => `${x.toFixed(2)} ${y.toFixed(2)}`).join("L")}h0`).join("");

/**
 * Rounds down to 1, 2 or 5 times a power of ten.
 * @param {number} value
 */
function roundLength(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([5, 2].find((n) => n * power <= value) ?? 1);
}

/** A Scene is a picture of the cast through a camera, which its subclasses aim. */
class Scene {
  /**
   * @param {HTMLElement} node
   * @param {Playback} story
   * @param {Cast} cast
   */
  constructor(node, story, cast) {
    this.node = node;
    this.story = story;
    this.cast = cast;
    this.centre = ORIGIN;
    this.size = { width: 0, height: 0 };
    this.pixelsPerMetre = 1;
  }

  /**
   * @param {Position} position
   * @returns {Pixel}
   */
  project(position) {
    const away = (/** @type {number} */ axis) => (position[axis] - this.centre[axis]) * this.pixelsPerMetre;
    return [this.size.width / 2 + away(0), this.size.height / 2 - away(this.cast.upward)];
  }

  /**
   * @param {string} selector
   * @param {Position[][]} lines
   */
  stroke(selector, lines) {
    setOn(this.node, selector, { d: pathOf(lines.map((line) => line.map((position) => this.project(position)))) });
  }

  /**
   * @param {string} selector
   * @param {Position | undefined} position
   * @param {number} radius
   * @param {number} [opacity]
   */
  circle(selector, position, radius, opacity = 1) {
    const [cx, cy] = position ? this.project(position) : [0, 0];
    setOn(this.node, selector, { cx, cy, r: position ? radius : 0, opacity });
  }

  /**
   * Returns where the player is, or else says on the screen why that is not known.
   * @param {number} time
   * @param {boolean} kept Whether the story has that time in full.
   */
  begin(time, kept) {
    const player = kept ? this.cast.player.at(time) : undefined;
    this.size = { width: this.node.clientWidth, height: this.node.clientHeight };
    setOn(this.node, "svg", { visibility: player ? "visible" : "hidden" });
    all(this.node, ".blank")[0].textContent = player ? "" : kept ? "The bot gave no position here." : "This time was not kept in full.";
    for (const label of all(this.node, ".gap, .ruler")) label.hidden = !player;
    return player;
  }

  /**
   * @param {number} time
   * @returns {Correction | undefined}
   */
  snapOnShow(time) {
    return between(this.story.corrections, time - SNAP_LASTS, time).at(-1);
  }

  /**
   * Draws the player and its ghost. A correction leaves an afterimage beside the player, as far off as it moved it.
   * @param {number} time
   * @param {Position} player
   */
  drawPlayer(time, player) {
    this.circle(".ghost", this.cast.ghost(time), 12);
    this.circle(".self", player, 8);
    const snap = this.snapOnShow(time);
    const age = snap ? (time - snap.at) / SNAP_LASTS : 1;
    const before = snap?.from && snap.to && shifted(player, snap.to, snap.from, 1);
    const arrow = before ? arrowOf(this.project(before), this.project(player)) : "";
    this.circle(".before", before, 8, 1 - age);
    setOn(this.node, ".arrow", { d: arrow, opacity: 1 - age });
    // A correction that is too short for an arrow must still catch the eye.
    this.circle(".ripple", snap && !arrow ? player : undefined, REDUCED_MOTION.matches ? 20 : 20 + 30 * age, 0.5 * (1 - age));
  }

  /** @param {number} metres */
  drawRuler(metres) {
    const ruler = all(this.node, ".ruler")[0];
    ruler.textContent = inMetres(metres);
    ruler.style.width = `${metres * this.pixelsPerMetre}px`;
  }
}

/**
 * Spells an arrow from the edge of one body to that of another, if there is room.
 * @param {Pixel} from
 * @param {Pixel} to
 */
function arrowOf(from, to) {
  const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
  const [x, y] = [(to[0] - from[0]) / length, (to[1] - from[1]) / length];
  /** @type {(back: number, aside: number) => Pixel} */
  const at = (back, aside) => [to[0] - x * back - y * aside, to[1] - y * back + x * aside];
  return length < 32 ? "" : pathOf([[at(length - 11, 0), at(14, 0)], [at(20, -4), at(14, 0), at(20, 4)]]);
}

/** A WorldScene shows everyone on the ground, with their trails. */
class WorldScene extends Scene {
  magnification = 1;

  /** @param {number} factor */
  zoom(factor) {
    this.magnification = clamp(this.magnification * factor, 1 / 16, 16);
  }

  /**
   * @param {number} time
   * @param {boolean} kept
   */
  draw(time, kept) {
    const player = this.begin(time, kept);
    if (!player) return;
    // The shorter side spans what the player runs in two seconds.
    const across = (2 * this.cast.pace) / this.magnification;
    this.pixelsPerMetre = Math.min(this.size.width, this.size.height) / across;
    this.centre = REDUCED_MOTION.matches ? this.nearestPost(player, across * 0.8) : this.glide(time, player, across / 3);
    this.drawGrid(roundLength(60 / this.pixelsPerMetre));
    for (const [name, tracks] of Object.entries({ allies: this.cast.allies, others: this.cast.others })) {
      this.stroke(`.${name}.trail`, tracks.flatMap((track) => (track.at(time) ? track.stretches(time - TRAIL_LASTS / 3, time) : [])));
      this.stroke(`.${name}.bodies`, tracks.map((track) => track.at(time)).filter((at) => at !== undefined).map((at) => [at]));
    }
    this.stroke(".confirmed", this.cast.server.stretches(time - TRAIL_LASTS, time));
    this.stroke(".predicted", this.cast.player.stretches(time - TRAIL_LASTS, time));
    this.stroke(".snaps", between(this.story.corrections, time - TRAIL_LASTS, time).flatMap(({ from, to }) => (from && to ? [[from, to]] : [])));
    this.drawPlayer(time, player);
  }

  /**
   * Follows the player's mean position over a second, so that a snap moves the player and not the ground.
   * @param {number} time
   * @param {Position} player
   * @param {number} leash How far from the player a position may be, and count.
   */
  glide(time, player, leash) {
    const samples = 30;
    let centre = player;
    for (let i = 0; i < samples; i++) {
      const near = this.cast.player.at(time - 0.5 + i / samples) ?? player;
      centre = shifted(centre, player, near, Math.min(1, leash / distance(player, near)) / samples);
    }
    return centre;
  }

  /**
   * Has the camera cut between fixed places, for a reader who wants little motion.
   * @param {Position} player
   * @param {number} apart
   * @returns {Position}
   */
  nearestPost([x, y, z], apart) {
    const round = (/** @type {number} */ value) => Math.round(value / apart) * apart;
    return [round(x), round(y), round(z)];
  }

  /** @param {number} metres */
  drawGrid(metres) {
    const { width, height } = this.size;
    const [left, top] = this.project(ORIGIN);
    const step = metres * this.pixelsPerMetre;
    /** @type {Pixel[][]} */
    const lines = [];
    for (let x = left % step; x < width; x += step) lines.push([[x, 0], [x, height]]);
    for (let y = top % step; y < height; y += step) lines.push([[0, y], [width, y]]);
    setOn(this.node, ".grid", { d: pathOf(lines) });
    this.drawRuler(metres);
  }
}

/** A CloseUpScene keeps the ghost in its middle, at a scale to suit the nearest correction, which may be of millimetres. */
class CloseUpScene extends Scene {
  /**
   * @param {number} time
   * @param {boolean} kept
   */
  draw(time, kept) {
    const player = this.begin(time, kept);
    if (!player) return;
    const [ghost, latest] = [this.cast.ghost(time), this.snapOnShow(time)];
    const next = this.story.corrections[countUntil(this.story.corrections, time)];
    const nearest = latest && (!next || time - latest.at < next.at - time) ? latest : next;
    const apart = ghost ? distance(player, ghost) : 0;
    const before = latest?.from && latest.to ? shifted(player, latest.to, latest.from, 1) : player;
    this.centre = ghost ?? player;
    const reach = Math.max(Math.min(nearest?.distance_m ?? 0, this.story.ceiling), apart, distance(before, this.centre), 0.01);
    this.pixelsPerMetre = (0.36 * Math.min(this.size.width, this.size.height)) / reach;
    const ring = roundLength(0.75 * reach);
    const radius = ring * this.pixelsPerMetre;
    const [x, y] = this.project(this.centre);
    const rings = [1, 2, 3, 4, 5, 6, 7, 8].map((n) => n * radius).map((r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`);
    setOn(this.node, ".grid", { d: rings.join("") });
    this.drawRuler(ring);
    this.drawPlayer(time, player);
    all(this.node, ".gap")[0].textContent = this.describe(time, latest, ghost && apart);
  }

  /**
   * @param {number} time
   * @param {Correction | undefined} latest
   * @param {number | undefined} apart
   */
  describe(time, latest, apart) {
    if (latest?.from && latest.to && (time === latest.at || !apart)) {
      const unseen = 3 - this.cast.upward;
      const height = Math.abs(latest.to[unseen] - latest.from[unseen]);
      return `snapped ${inMetres(latest.distance_m || distance(latest.from, latest.to))}${height > 0 ? `, ${inMetres(height)} in height` : ""}`;
    }
    if (apart === undefined) return this.story.confirmed.length > 0 ? "no word from the server" : "";
    return apart < 0.001 ? "the server agrees" : `${inMetres(Number(apart.toFixed(3)))} off`;
  }
}
