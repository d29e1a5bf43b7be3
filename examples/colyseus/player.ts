// One player, which predicts with the SDK's own reconciler and reports what it feels.
import { Predict, type Room } from "@colyseus/sdk";
import { Move, walk, type Field } from "./game.ts";
import type { Bot } from "./loadbot.mjs";

// Anything less is rounding.
const correctionMetres = 0.001;
const turnChance = 0.05;

export class Player {
  private readonly bot: Bot;
  private readonly room: Room<unknown, Field>;
  private randomState: number;
  private lastPatch: number | undefined;
  /** Runs one frame, once the first state has come. */
  frame: ((now: number) => void) | undefined;

  constructor(bot: Bot, room: Room<unknown, Field>) {
    this.bot = bot;
    this.room = room;
    this.randomState = bot.seed;
    room.onStateChange(() => {
      this.notePatch();
    });
  }

  private notePatch(): void {
    const now = performance.now();
    if (this.lastPatch !== undefined) {
      this.bot.count("snapshots");
      this.bot.observe("snapshot_gap", now - this.lastPatch);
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
        this.bot.count("corrections");
        this.bot.observe("correction_distance", me.lastCorrectionMag);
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
    this.bot.joined();
    this.bot.count("corrections", 0); // to show that none means none
    return true;
  }

  /** A linear congruential generator, as Math.random takes no seed. */
  private random(): number {
    this.randomState = (Math.imul(this.randomState, 1664525) + 1013904223) >>> 0;
    return this.randomState / 2 ** 32;
  }
}
