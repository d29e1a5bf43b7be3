// One player, which predicts with the SDK's own reconciler and prints what it feels.
import { Client, Predict, type Room } from "@colyseus/sdk";
import { Move, walk, type Field } from "./game.ts";

// Anything less is rounding.
const correctionMetres = 0.001;
const turnChance = 0.05;

export function print(line: object): void {
  process.stdout.write(JSON.stringify(line) + "\n");
}

export class Bot {
  private readonly number: number;
  private readonly room: Room<unknown, Field>;
  private randomState: number;
  private lastPatch: number | undefined;
  /** Runs one frame, once the first state has come. */
  frame: ((now: number) => void) | undefined;

  /** Asks the matchmaker over HTTP and then opens the WebSocket, both through the bot's own link. */
  static async join(number: number, address: string, seed: number): Promise<Bot> {
    return new Bot(number, await new Client(`ws://${address}`).joinOrCreate<Field>("field"), seed);
  }

  private constructor(number: number, room: Room<unknown, Field>, seed: number) {
    this.number = number;
    this.room = room;
    this.randomState = seed % 2 ** 32;
    room.reconnection.enabled = false;
    room.onStateChange(() => {
      this.notePatch();
    });
    room.onLeave(() => {
      this.frame = undefined;
      print({ left: number });
    });
  }

  async leave(): Promise<void> {
    this.frame = undefined;
    await this.room.leave();
  }

  private notePatch(): void {
    const now = performance.now();
    if (this.lastPatch !== undefined) {
      this.report("snapshots");
      this.report("snapshot_gap", now - this.lastPatch);
    } else if (!this.beginPredicting()) {
      return;
    }
    this.lastPatch = now;
  }

  private beginPredicting(): boolean {
    const player = this.room.state.players.get(this.room.sessionId);
    if (player === undefined) return false;
    const input = this.room.input({ type: Move, mode: "reliable" });
    const predict = Predict.get(this.room);
    const me = predict.reconciler(player, {
      input,
      step: (step, state, move) => {
        walk(state, move, step.dt);
      },
      // The SDK measures a correction only if this is set. With smoothing, it would include what is left of the last.
      warnOnDivergence: Infinity,
      smoothMs: 0,
      onReconcile: () => {
        if (me.lastCorrectionMag < correctionMetres) return;
        this.report("corrections");
        this.report("correction_distance", me.lastCorrectionMag);
      },
    });
    this.frame = (now) => {
      for (let steps = predict.tick(now); steps > 0; steps--) {
        if (this.random() < turnChance) {
          input.data.dx = Math.floor(3 * this.random()) - 1;
          input.data.dy = Math.floor(3 * this.random()) - 1;
        }
        input.send();
      }
    };
    print({ joined: this.number });
    this.report("corrections", 0); // to show that none means none
    return true;
  }

  private report(metric: string, value = 1): void {
    print({ metric, value, bot: this.number });
  }

  /** A linear congruential generator, as Math.random takes no seed. */
  private random(): number {
    this.randomState = (Math.imul(this.randomState, 1664525) + 1013904223) >>> 0;
    return this.randomState / 2 ** 32;
  }
}
