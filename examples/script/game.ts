// A skater's physics and packets, which the bot and the server share.
import type { Snapshot } from "loadbot";

export const tickRate = 60;

export interface Skater {
  x: number;
  v: number;
}

/** A push is -1, 0 or 1. */
export function step({ x, v }: Skater, push: number): Skater {
  v = v * 0.9 + push / 2;
  return { x: x + v / tickRate, v };
}

/** A packet of inputs is the first one's number, and a byte for each. A hello has none. */
export function encodeInputs(first: number, pushes: number[]): Int8Array {
  const packet = new Int8Array(4 + pushes.length);
  new DataView(packet.buffer).setUint32(0, first, true);
  packet.set(pushes, 4);
  return packet;
}

export function decodeInputs(packet: Uint8Array): { first: number; pushes: Int8Array } {
  return { first: viewOf(packet).getUint32(0, true), pushes: new Int8Array(packet.subarray(4)) };
}

export type Report = Required<Pick<Snapshot<Skater>, "ack" | "state" | "queued" | "repeated" | "queueDelay">>;

/** A snapshot rounds the state to 32 bits, which `client.tolerance` allows for. */
export function encodeSnapshot({ ack, queued, repeated, queueDelay, state }: Report): Uint8Array {
  const view = new DataView(new ArrayBuffer(24));
  view.setInt32(0, ack, true);
  view.setInt32(4, queued, true);
  view.setInt32(8, repeated, true);
  view.setInt32(12, queueDelay, true);
  view.setFloat32(16, state.x, true);
  view.setFloat32(20, state.v, true);
  return new Uint8Array(view.buffer);
}

export function decodeSnapshot(packet: Uint8Array): Report {
  const view = viewOf(packet);
  return {
    ack: view.getInt32(0, true),
    queued: view.getInt32(4, true),
    repeated: view.getInt32(8, true),
    queueDelay: view.getInt32(12, true),
    state: { x: view.getFloat32(16, true), v: view.getFloat32(20, true) },
  };
}

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
