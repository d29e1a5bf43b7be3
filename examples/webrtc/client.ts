// A headless client on geckos.io's own browser library: node client.ts URL [REDUNDANCY]
// It walks at random, predicts where that takes it, and prints what it measures.
import { RTCPeerConnection, RTCSessionDescription } from "node-datachannel/polyfill";
import { everyTick, report, walk, type Input, type Inputs, type Snapshot } from "./game.ts";

const url = new URL(process.argv[2] ?? "http://127.0.0.1:9208");
// How many inputs each message carries.
const redundancy = Number(process.argv[3] ?? 3);
const turnChance = 0.2;

// The library looks for a browser's globals as it loads.
Object.assign(globalThis, { RTCPeerConnection, RTCSessionDescription, window: globalThis, location: url });
const { geckos } = await import("@geckos.io/client");

interface Step {
  input: Input;
  predicted: number;
  takenAt: number;
}

// The steps that the server has yet to confirm. The oldest has the number first.
let pending: Step[] = [];
let first = 0;
let x = 0;
let input: Input = 0;
let inGame = false;

function step(): Inputs {
  if (Math.random() < turnChance) input = Math.floor(Math.random() * 3) - 1;
  x = walk(x, input);
  pending.push({ input, predicted: x, takenAt: performance.now() });
  const inputs = pending.slice(-redundancy).map((each) => each.input);
  return { first: first + pending.length - inputs.length, inputs };
}

function reconcile(snapshot: Snapshot): void {
  const confirmed = pending[snapshot.ack - first];
  if (!confirmed) return; // a later snapshot has overtaken it
  if (inGame) {
    report("snapshots", 1);
    report("corrections", confirmed.predicted === snapshot.x ? 0 : 1);
    report("input_latency", performance.now() - confirmed.takenAt);
  } else {
    console.log("in the game");
    inGame = true;
  }
  pending = pending.slice(snapshot.ack - first + 1);
  first = snapshot.ack + 1;
  x = snapshot.x;
  for (const each of pending) {
    x = walk(x, each.input);
    each.predicted = x;
  }
}

const channel = geckos({ url: `${url.protocol}//${url.hostname}`, port: Number(url.port), iceServers: [] });
await channel.onConnect((error) => {
  if (error) throw error;
  channel.on("snapshot", (data) => {
    reconcile(data as Snapshot);
  });
  everyTick(() => {
    channel.emit("inputs", step());
  });
});
