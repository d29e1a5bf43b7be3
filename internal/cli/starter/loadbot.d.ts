// The types of loadbot's driver `script`. Beside the language's own, a script has these globals, as TypeScript's "dom" library
// describes them: setTimeout, setInterval, clearTimeout, clearInterval, performance.now, TextEncoder, TextDecoder and console.
declare module "loadbot" {
  /** The script's default export is called with one, once for each life. */
  export interface Bot {
    /** It counts from 0, across all shards. */
    readonly number: number;
    readonly group: string;
    /** The HOST:PORT of the bot's server. */
    readonly address: string;
    /** The profile's `options.vars`. */
    readonly vars: Readonly<Record<string, string | number | boolean>>;
    /** The bot's row of the profile's `data`, and what its `setup` saved. */
    readonly data: Readonly<Record<string, string>>;
    readonly saved: Readonly<Record<string, string>>;

    /** Sockets cross the bot's link. They lead to its own server, or to a HOST:PORT that `allow_targets` permits. */
    udp(address?: string): Socket<Uint8Array>;
    /** Each message is whatever bytes have come, so the script finds where its own begin and end. */
    tcp(address?: string): Socket<Uint8Array>;
    /** The URL is a path on the bot's own server, or begins with ws:// or wss://. With no host, as in wss:///play, it is on that server too. */
    webSocket(url?: string, options?: { headers?: Record<string, string>; protocols?: string[] }): Socket<Uint8Array | string>;

    /** Makes the client that predicts, paces and measures. */
    predict<State, Input>(rules: Rules<State, Input>): Client<State>;
    /** For a bot that does not predict: the behaviour's next step. Call it at `options.schema.tick_rate`. */
    step(view?: { self: Entity; others?: Entity[] }): Step;

    /** Says that the bot is in the game. A client's first snapshot does so too. */
    joined(): void;
    /** Ends this life well. */
    leave(): void;
    /** Ends this life badly. The reason is counted as a cause, so it should not vary from bot to bot. */
    fail(reason: string): void;
    /** The callback may send a goodbye. The sockets close after it. */
    onLeave(callback: () => void): void;

    /** Adds to a counter under `options.metrics` or `options.custom_metrics`. Count 0 to show that it is measured. */
    count(name: string, n?: number, cause?: string): void;
    /** Adds a sample to a distribution or a gauge. */
    observe(name: string, value: number, cause?: string): void;
  }

  /** It keeps one callback of each kind. */
  export interface Socket<Message> {
    /** What is sent before the socket is open waits. A string goes as UTF-8, and on a WebSocket as text. */
    send(data: ArrayBufferView | ArrayBuffer | string): void;
    onOpen(callback: () => void): void;
    onMessage(callback: (message: Message) => void): void;
    /** The server has closed or refused the connection. Without a callback, losing its last socket drops the bot. */
    onClose(callback: (reason: string) => void): void;
    close(): void;
  }

  export interface Rules<State, Input> {
    tickRate: number;
    /** Makes one tick's input from the behaviour's current step. */
    input(step: Step): Input;
    /** Returns the state after an input. */
    step(state: State, input: Input): State;
    /** In metres. */
    distance(a: State, b: State): number;
    /** Sends the window of inputs, of which the first has the given number. */
    send(first: number, inputs: Input[]): void;
    /** What a behaviour sees of the player. Left out, the player is at the state's x, y and z. */
    self?(state: State): Entity;
  }

  export interface Client<State> {
    snapshot(snapshot: Snapshot<State>): void;
    /** The predicted state, once a snapshot has come. */
    state(): State | undefined;
  }

  export interface Snapshot<State> {
    /** The number of the last input that the server dealt with. After the first snapshot, inputs go on from `ack + 1`. */
    ack: number;
    /** The player's state after that input, in a new object. */
    state: State;
    /** The inputs that wait. */
    queued?: number;
    /** How many ticks have starved since the bot joined. */
    repeated?: number;
    /** The ms that the input `ack` waited. If the server guessed it, leave this out or make it negative. */
    queueDelay?: number;
    /** The server's word for why the player moved otherwise than predicted. */
    cause?: string;
    others?: Entity[];
    events?: { kind: string; other?: number; value?: number }[];
  }

  export interface Step {
    /** The direction to run in. X and y span the ground, and z points up. */
    readonly move: Vector;
    /** Those of `options.schema.buttons` that are held. */
    readonly buttons: readonly string[];
    /** Its error is in degrees. A step without one keeps the aim. */
    readonly aim?: { target?: number; point?: Vector; error: number };
  }

  export interface Vector {
    readonly x: number;
    readonly y: number;
    readonly z: number;
  }

  /** Its kind and stats have the names of `options.schema`. */
  export interface Entity {
    id?: number;
    kind?: string;
    team?: number;
    position?: [x: number, y: number, z?: number];
    velocity?: [x: number, y: number, z?: number];
    visible?: boolean;
    alive?: boolean;
    stats?: Record<string, number>;
  }
}
