// loadbot's kit for JavaScript, which `loadbot init --kit js` writes. TypeScript reads its types with allowJs.
//
//     await play(async (bot) => {                 // once for each life of each bot
//       const room = await join(bot.address);
//       bot.joined();
//       room.onCorrection(() => bot.count("corrections"));
//       await bot.stopped;
//       await room.leave();
//     });
//
// Outside loadbot it does nothing. Plans could make an aimbot of it, so where NODE_ENV
// is "production" it takes no orders and a bundler drops that code, unless you set this.
const inProduction = /** @type {boolean} */ (false);

/** @typedef {[x: number, y: number, z?: number]} Vec In metres. x and y span the ground, and z points up. */

/**
 * @typedef {object} Entity A player or a thing, as a bot sees it. Names are those of options.schema.
 * @property {number} [id]
 * @property {string} [kind]
 * @property {number} [team] Counts from 1, with 0 for none.
 * @property {Vec} [position]
 * @property {Vec} [velocity]
 * @property {boolean} [visible]
 * @property {boolean} [alive]
 * @property {Record<string, number>} [stats]
 */

/** @typedef {{self: Entity, others?: Entity[]}} View What a behaviour plans from. */

/**
 * @typedef {object} Step Keys to hold.
 * @property {number} ticks
 * @property {[x: number, y: number, z: number]} move The way to run. A length of 1 or more is full speed.
 * @property {string[]} buttons
 * @property {{target?: number, point?: Vec, error: number}} [aim] Left out, it stays. The error is in degrees.
 */

/**
 * @typedef {object} Track Where a client has its player after a snapshot.
 * @property {Vec} position
 * @property {Vec} [from] Where the player was before the snapshot.
 * @property {Vec} [server] Where the server had it, after the input that was taken `ago` ms before.
 * @property {number} [ago]
 * @property {number} [team]
 * @property {Entity[]} [others]
 */
/** @typedef {{steps: Step[], wake: string[]}} Plan */
/** @typedef {{start: number, address: string, seed: number, data?: Record<string, string>, saved?: Record<string, string>}} Start */
/** @typedef {Start | {stop: number} | {plan: Plan, bot?: number}} Order */

const batchMilliseconds = 100;
const valuesMax = 128;
const valueMax = 2 ** 31 - 1;
const eventsMax = 256;

/** Whether loadbot started this process, and the build includes the kit. */
export const active =
  typeof process !== "undefined" &&
  (process.env.NODE_ENV !== "production" || inProduction) &&
  (process.env.LOADBOT_BOT ?? process.env.LOADBOT_SERVER_NUMBER) !== undefined;

/** @param {string} name */
function variableName(name) {
  return "LOADBOT_" + name.replace(/\W/gu, "_").toUpperCase();
}

/** @param {string} name */
function variable(name) {
  return active ? process.env[variableName(name)] : undefined;
}

/**
 * An entry of options.vars.
 * @param {string} name
 */
export function getVar(name) {
  return variable("var_" + name);
}

/** @param {object} line */
function print(line) {
  process.stdout.write(JSON.stringify(line) + "\n");
}

/** @type {Set<Series>} Those that are gathering a batch. */
const gathering = new Set();
if (active) {
  process.on("exit", () => {
    for (const series of gathering) series.print();
  });
}

/** The samples of one metric, cause and owner. A rare one is printed at once, and frequent ones in batches. */
class Series {
  /** @type {number[]} */
  #values = [];
  #say;
  #summed;

  /**
   * @param {(values: number[]) => void} say
   * @param {boolean} summed
   */
  constructor(say, summed) {
    this.#say = say;
    this.#summed = summed;
  }

  /** @param {number} value */
  add(value) {
    // loadbot rejects a whole line for one bad value, so a doubtful one goes alone.
    const total = this.#summed ? (this.#values[0] ?? 0) + value : value;
    const isNumber = this.#summed ? Number.isInteger(value) : Number.isFinite(value);
    const doubtful = !isNumber || value < 0 || total > valueMax;
    if (doubtful) this.print();
    if (this.#summed && !doubtful) this.#values[0] = total;
    else this.#values.push(value);
    if (doubtful || !gathering.has(this) || this.#values.length === valuesMax) this.print();
    if (!gathering.has(this)) this.#gather();
  }

  /** Returns whether it had anything. */
  print() {
    if (this.#values.length === 0) return false;
    this.#say(this.#values.splice(0));
    return true;
  }

  #gather() {
    gathering.add(this);
    setTimeout(() => {
      gathering.delete(this);
      if (this.print()) this.#gather();
    }, batchMilliseconds).unref();
  }
}

/** Takes samples. The profile must declare each metric. */
export class Reporter {
  /** @type {Map<string, Series>} */
  #series = new Map();
  #owner;
  /** @protected */
  silent = !active;

  /** @param {{peer?: string, bot?: number}} [owner] A server gives the HOST:PORT at which it sees a player, as peer. */
  constructor(owner = {}) {
    this.#owner = owner;
  }

  /**
   * Adds to a counter. Add 0 once, to show that a count of none is real.
   * @param {string} metric
   * @param {string} [cause]
   */
  count(metric, n = 1, cause) {
    if (!this.silent) this.#find(metric, cause, true).add(n);
  }

  /**
   * Adds a sample to a distribution, or a reading to a gauge, in the metric's unit.
   * @param {string} metric
   * @param {number} value
   * @param {string} [cause]
   */
  observe(metric, value, cause) {
    if (!this.silent) this.#find(metric, cause, false).add(value);
  }

  /**
   * @protected
   * @param {object} line
   */
  say(line) {
    if (!this.silent) print({ ...line, ...this.#owner });
  }

  /** @protected */
  printPending() {
    for (const series of this.#series.values()) series.print();
  }

  /**
   * @param {string} metric
   * @param {string | undefined} cause
   * @param {boolean} summed
   */
  #find(metric, cause, summed) {
    const key = `${String(summed)} ${metric} ${cause ?? ""}`;
    let series = this.#series.get(key);
    if (series === undefined) {
      series = new Series((values) => {
        this.say({ metric, cause, values });
      }, summed);
      this.#series.set(key, series);
    }
    return series;
  }
}

/** One life of one bot. */
export class Bot extends Reporter {
  #login;
  #gone = false;
  /** @type {(() => void) | undefined} */
  #resolveStopped;
  /** @type {Plan} */
  #plan = { steps: [], wake: [] };
  /** @type {Step} */
  #held = { ticks: 0, move: [0, 0, 0], buttons: [] };
  #ticksLeft = 0;
  #asking = false;
  /** @type {{kind: string, other: number | undefined, value: number}[]} */
  #events = [];

  /**
   * Bots are made by play.
   * @param {Start} order
   * @param {(name: string) => string | undefined} login
   */
  constructor(order, login) {
    super({ bot: order.start });
    /** Counts from 0, across all processes. @readonly */
    this.number = order.start;
    /** Where to connect: the near end of this bot's own link, as HOST:PORT. @readonly */
    this.address = order.address;
    /** Seed the bot's randomness with this, so that runs repeat. @readonly */
    this.seed = order.seed;
    /** @type {Promise<void>} Resolves when the bot should disconnect. @readonly */
    this.stopped = new Promise((resolve) => (this.#resolveStopped = resolve));
    this.#login = login;
  }

  /**
   * A column of the bot's row of data.
   * @param {string} column
   */
  data(column) {
    return this.#login("data_" + column);
  }

  /**
   * A value that the bot's setup saved.
   * @param {string} name
   */
  saved(name) {
    return this.#login("saved_" + name);
  }

  /** Tells that the bot is in the game. */
  joined() {
    this.say({ joined: this.number });
  }

  /**
   * Leads the bot's link to the server that its own matchmaking found.
   * @param {string} server
   */
  connect(server) {
    this.say({ connect: server });
  }

  /** Tells that the bot has gone, as the end of its function does. Unless it was stopped, it counts as dropped. */
  left() {
    if (this.#gone) return;
    this.printPending();
    this.#gone = true;
    this.stop();
    print({ left: this.number, bot: this.number });
  }

  /**
   * Adds one of the schema's events to the next view.
   * @param {string} kind
   * @param {number} [other]
   */
  event(kind, other, value = 0) {
    if (this.#events.length < eventsMax) this.#events.push({ kind, other, value });
  }

  /**
   * Tells where the player is after a snapshot, so that its story can be played back.
   * @param {Track} track
   */
  track(track) {
    this.say({ track });
  }

  /**
   * With options.plans, gives the keys to hold for one tick. It calls look when it needs a new plan.
   * @param {() => View} look
   */
  nextStep(look) {
    const { steps, wake } = this.#plan;
    const next = this.#ticksLeft === 0 ? steps.shift() : undefined;
    if (next !== undefined) [this.#held, this.#ticksLeft] = [next, next.ticks];
    this.#ticksLeft = Math.max(this.#ticksLeft - 1, 0);
    const hasRunOut = this.#ticksLeft === 0 && steps.length === 0;
    if (!this.#asking && (hasRunOut || this.#events.some((event) => wake.includes(event.kind)))) {
      this.#asking = true;
      this.say({ view: { ...look(), events: this.#events.splice(0) } });
    }
    return this.#held;
  }

  /** @internal */
  stop() {
    this.silent = true;
    this.#resolveStopped?.();
  }

  /**
   * @internal
   * @param {Plan} plan
   */
  follow(plan) {
    [this.#plan, this.#ticksLeft, this.#asking] = [plan, 0, false];
  }
}

/**
 * A name means the same as it does in the environment of a process with one bot.
 * @param {Start} order
 * @returns {(name: string) => string | undefined}
 */
function loginOf({ data = {}, saved = {} }) {
  /** @type {Map<string, string>} */
  const values = new Map();
  for (const [column, value] of Object.entries(data)) values.set(variableName("data_" + column), value);
  for (const [name, value] of Object.entries(saved)) values.set(variableName("saved_" + name), value);
  return (name) => values.get(variableName(name));
}

/** @param {(order: Order) => void} obey */
function readOrders(obey) {
  let rest = "";
  process.stdin.setEncoding("utf8").on("data", (/** @type {string} */ text) => {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      /** @type {unknown} */
      const order = JSON.parse(line);
      obey(/** @type {Order} */ (order));
    }
  });
  return new Promise((resolve) => process.stdin.on("end", resolve));
}

/**
 * Calls live for each bot that loadbot starts. The bot has left when that ends, and what it
 * throws ends only that bot. This resolves once every bot has left and no more will come.
 * @param {(bot: Bot) => Promise<void>} live
 */
export async function play(live) {
  if (!active || (process.env.NODE_ENV === "production" && !inProduction)) return;
  /** @type {Map<number, {bot: Bot, ended: Promise<void>}>} */
  const lives = new Map();

  /** @param {Bot} bot */
  async function run(bot) {
    try {
      await live(bot);
    } catch (error) {
      console.error(`bot ${String(bot.number)}:`, error);
    }
    bot.left();
  }

  /** @param {Bot} bot */
  function start(bot) {
    // Told any later, an earlier life's end would be taken for this one's.
    lives.get(bot.number)?.bot.left();
    lives.set(bot.number, { bot, ended: run(bot) });
  }

  const first = Number(variable("bot"));
  const closed = readOrders((order) => {
    if ("start" in order) start(new Bot(order, loginOf(order)));
    else if ("stop" in order) lives.get(order.stop)?.bot.stop();
    else if ("plan" in order) lives.get(order.bot ?? first)?.bot.follow(order.plan);
  });
  if (Number(variable("bots_per_process")) > 1) {
    await closed;
    for (const { bot } of lives.values()) bot.stop();
  } else {
    start(new Bot({ start: first, address: variable("address") ?? "", seed: Number(variable("bot_seed")) }, variable));
  }
  await Promise.all([...lives.values()].map((life) => life.ended));
  process.stdin.destroy();
}
