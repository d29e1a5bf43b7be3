// Holds many bots, which loadbot starts and stops by lines on the standard input.
import { createInterface } from "node:readline";
import { Bot, print } from "./bot.ts";

type Order = { start: number; address: string; seed: number } | { stop: number } | { plan: unknown };

const frameRate = 60;
const bots = new Map<number, Bot>();

async function obey(order: Order): Promise<void> {
  if ("start" in order) {
    try {
      bots.set(order.start, await Bot.join(order.start, order.address, order.seed));
    } catch (error) {
      console.error(`bot ${String(order.start)} could not join: ${String(error)}`);
      print({ left: order.start });
    }
  } else if ("stop" in order) {
    const bot = bots.get(order.stop);
    bots.delete(order.stop);
    if (bot === undefined) print({ left: order.stop });
    await bot?.leave();
  }
}

const frames = setInterval(() => {
  const now = performance.now();
  for (const bot of bots.values()) bot.frame?.(now);
}, 1000 / frameRate);

for await (const line of createInterface({ input: process.stdin })) {
  void obey(JSON.parse(line) as Order);
}
clearInterval(frames);
