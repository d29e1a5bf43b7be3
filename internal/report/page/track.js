// Finds what a story holds for a time. Times are seconds, and positions metres.

/** @typedef {[number, number, number]} Position */
/** @typedef {{at: number, position: Position, miss?: Position}} Place */
/** @typedef {{from: number, until: number}} Span */
/** @typedef {{at: number, cause: string, distance_m: number, from?: Position, to?: Position, text: string}} Correction */
/** @typedef {{at: number, direction: string, bytes: number, fate: string, delay?: number, retransmission?: boolean}} Packet */
/** @typedef {{at: number, depth: number, target?: number}} Queue */
/**
 * @typedef {object} Playback It is plot.Playback, with every list filled in.
 * @property {number} from
 * @property {number} until
 * @property {Span[]} full
 * @property {number} start
 * @property {number} ceiling
 * @property {Correction[]} corrections
 * @property {number[]} elsewhere
 * @property {Span[]} repeats
 * @property {(Span & {name: string})[]} linkEvents
 * @property {Packet[]} packets
 * @property {Queue[]} queue
 * @property {Place[]} predicted
 * @property {Place[]} confirmed
 * @property {{ally: boolean, places: Place[]}[]} others
 */

/**
 * Counts the items, which are in order of time, that have come by a time.
 * @param {{at: number}[]} items
 * @param {number} time
 */
function countUntil(items, time) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].at <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * @template {{at: number}} T
 * @param {T[]} items
 * @param {number} from
 * @param {number} until
 */
const between = (items, from, until) => items.slice(countUntil(items, from), countUntil(items, until));

/**
 * @param {number[]} values
 * @param {number} share
 * @returns {number | undefined}
 */
const quantile = (values, share) => Float64Array.from(values).sort()[Math.floor(values.length * share)];

/**
 * @param {Position} a
 * @param {Position} b
 */
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

/**
 * Returns a + (to − from) × times.
 * @param {Position} a
 * @param {Position} from
 * @param {Position} to
 * @param {number} times
 * @returns {Position}
 */
const shifted = (a, from, to, times) => [a[0] + (to[0] - from[0]) * times, a[1] + (to[1] - from[1]) * times, a[2] + (to[2] - from[2]) * times];

/** @type {Position} */
const ORIGIN = [0, 0, 0];

/** @param {number} value */
const inMetres = (value) => `${Number(value.toPrecision(3))} m`;

/** A Track is where one thing was. Between its places it moves evenly, unless it jumped or was out of sight. */
class Track {
  /**
   * @param {Place[]} places
   * @param {number} fastest The speed beyond which a move is a jump.
   */
  constructor(places, fastest) {
    this.places = places;
    this.fastest = fastest;
    const usual = quantile(places.slice(1).map((place, i) => place.at - places[i].at), 0.9) ?? 0;
    /** It is the longest time without a place that the track still bridges. */
    this.reach = Math.max(0.25, 1.6 * usual);
  }

  /**
   * @param {Place} a
   * @param {Place} b
   */
  joins(a, b) {
    return b.at - a.at <= this.reach && distance(a.position, b.position) <= this.fastest * (b.at - a.at);
  }

  /**
   * @param {number} time
   * @returns {[Place | undefined, Place | undefined]}
   */
  around(time) {
    const next = countUntil(this.places, time);
    return [this.places[next - 1], this.places[next]];
  }

  /**
   * @param {number} time
   * @returns {Position | undefined}
   */
  at(time) {
    const [a, b] = this.around(time);
    if (a && b && this.joins(a, b)) return shifted(a.position, a.position, b.position, (time - a.at) / (b.at - a.at));
    return a && time - a.at <= this.reach ? a.position : undefined;
  }

  /**
   * Lists the unbroken stretches of the way between two times.
   * @param {number} from
   * @param {number} until
   * @returns {Position[][]}
   */
  stretches(from, until) {
    const end = (/** @type {number} */ at) => [this.at(at)].flatMap((position) => (position ? [{ at, position }] : []));
    const places = [...end(from), ...between(this.places, from, until), ...end(until)];
    /** @type {Position[][]} */
    const stretches = [];
    places.forEach((place, i) => {
      if (i === 0 || !this.joins(places[i - 1], place)) stretches.push([]);
      stretches[stretches.length - 1].push(place.position);
    });
    return stretches;
  }
}

/** A Cast is the tracks of everyone in a story. */
class Cast {
  /** @param {Playback} story */
  constructor(story) {
    const { predicted } = story;
    const speeds = predicted.slice(1).map((b, i) => distance(predicted[i].position, b.position) / (b.at - predicted[i].at));
    /** It is how fast the player runs, which gives any game its scale. */
    this.pace = quantile(speeds.filter((speed) => speed > 0), 0.75) ?? 5;
    const track = (/** @type {Place[]} */ places) => new Track(places, 10 * this.pace);

    // A correction is two places at one time, which stand for any other at that time.
    const ends = story.corrections.flatMap(({ at, from, to }) => (from && to ? [{ at, position: from }, { at, position: to }] : []));
    const corrected = new Set(ends.map((end) => end.at));
    this.player = track([...predicted.filter((place) => !corrected.has(place.at)), ...ends].sort((a, b) => a.at - b.at));
    this.corrections = story.corrections;
    this.server = track(story.confirmed);
    this.allies = story.others.filter((other) => other.ally).map((other) => track(other.places));
    this.others = story.others.filter((other) => !other.ally).map((other) => track(other.places));

    const movesAlong = (/** @type {number} */ axis) => predicted.some((place) => place.position[axis] !== predicted[0].position[axis]);
    /** It is the axis that points up the screen: z for a game that is seen from the side. */
    this.upward = movesAlong(2) && !movesAlong(1) ? 2 : 1;
  }

  /**
   * Tells where the server had the player. It goes by the misses that were measured, since the two
   * tracks have their places at different times, and so each cuts corners of its own.
   * @param {number} time
   * @returns {Position | undefined}
   */
  ghost(time) {
    const [a, b] = this.server.around(time);
    const player = this.player.at(time);
    if (!a || !b || !player || b.at - a.at > this.server.reach) return undefined;
    // The ghost stays where it is in a correction, so its miss changes by as much as the player is moved.
    /** @type {(miss: Position, until: number, sign: number) => Position} */
    const withSnaps = (miss, until, sign) =>
      between(this.corrections, a.at, until).reduce((sum, { from = ORIGIN, to = ORIGIN }) => shifted(sum, from, to, sign), miss);
    const [first, last] = [a.miss ?? ORIGIN, withSnaps(b.miss ?? ORIGIN, b.at, 1)];
    const miss = withSnaps(shifted(first, first, last, (time - a.at) / (b.at - a.at)), time, -1);
    return shifted(player, ORIGIN, miss, 1);
  }
}
