// Plays each bot that loadbot starts, many to a process.
import { Client } from "@colyseus/sdk";
import type { Field } from "./game.ts";
import { play } from "./loadbot.mjs";
import { Player } from "./player.ts";

const frameRate = 60;
const players = new Set<Player>();

const frames = setInterval(() => {
  const now = performance.now();
  for (const player of players) player.frame?.(now);
}, 1000 / frameRate);

await play(async (bot) => {
  // This asks the matchmaker over HTTP and then opens the WebSocket, both through the bot's own link.
  const room = await new Client(`ws://${bot.address}`).joinOrCreate<Field>("field");
  room.reconnection.enabled = false;
  const player = new Player(bot, room);
  players.add(player);
  const wasDropped = await Promise.race([bot.stopped, new Promise((resolve) => room.onLeave(resolve)).then(() => true)]);
  players.delete(player);
  if (!wasDropped) await room.leave();
});
clearInterval(frames);
