// A whole predicting bot. loadbot keeps the inputs, replays them, dilates time and measures.
import type { Bot } from "loadbot";
import { decodeSnapshot, encodeInputs, step, tickRate } from "./game.ts";

export default function (bot: Bot) {
  const socket = bot.vars.protocol === "ws" ? bot.webSocket("/play") : bot.udp();
  const send = (first: number, pushes: number[]) => {
    socket.send(encodeInputs(first, pushes));
  };
  send(0, []);
  const hello = setInterval(send, 100, 0, []);

  const client = bot.predict({
    tickRate,
    input: ({ move }) => Math.sign(move.x),
    step,
    distance: (a, b) => Math.abs(a.x - b.x),
    send,
  });
  socket.onMessage((packet) => {
    clearInterval(hello);
    client.snapshot(decodeSnapshot(packet as Uint8Array));
  });
}
