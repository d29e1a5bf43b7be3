// Plays the part that conformance_test.go describes.
import { Reporter, getVar, play } from "./loadbot.mjs";

const missing = /** @type {number} */ (/** @type {unknown} */ (null));

new Reporter().count("launches");
new Reporter({ peer: "127.0.0.1:9" }).observe("delay", 2.5);

/** @param {import("./loadbot.mjs").Bot} bot */
function tick(bot) {
  const step = bot.nextStep(() => ({
    self: { id: 1, position: [1.5, -2], stats: { health: 80 } },
    others: [{ id: 4000000000, alive: false }],
  }));
  if (step.move[0] > 0) bot.observe("moved", step.move[0]);
  if (step.aim) bot.observe("aimed", (step.aim.target ?? step.aim.point?.[2] ?? 0) + step.aim.error);
  if (step.buttons.includes("hurt")) bot.event("hurt", 7, 20);
  if (step.buttons.includes("quit")) bot.left();
  if (step.buttons.includes("crash")) {
    bot.count("last_words");
    throw new Error("crash");
  }
}

await play(async (bot) => {
  const { hostname, port } = new URL(`udp://${bot.address}`);
  bot.count("port", Number(port), hostname);
  bot.count("seed", bot.seed, (bot.data("user name") ?? "") + (bot.saved("ticket") ?? ""));
  bot.count("observed", 0);
  for (let i = 0; i < 1000; i++) {
    bot.count("counted");
    bot.observe("observed", i === 500 ? missing : 0.5);
  }
  bot.connect("127.0.0.1:7");
  bot.track({ position: [1, 2], from: [3, 4], ago: 50, others: [{ id: 7 }] });
  bot.joined();
  const ticks = setInterval(() => {
    if (getVar("plans") === "yes") tick(bot);
  }, 5);
  await bot.stopped;
  clearInterval(ticks);
  bot.count("late");
});
