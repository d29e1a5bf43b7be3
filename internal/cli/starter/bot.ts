// A bot for loadbot. Replace the step and the two messages with your game's.
import type { Bot, Snapshot } from "loadbot";

interface State {
  x: number;
}

export default function (bot: Bot) {
  const speed = Number(bot.vars.speed);
  const socket = bot.udp(); // or bot.tcp(), or bot.webSocket("/play")
  const hello = setInterval(() => {
    socket.send(JSON.stringify({ hello: bot.number }));
  }, 100);

  const client = bot.predict({
    tickRate: 60,
    input: (step) => Math.sign(step.move.x),
    step: (state: State, input: number) => ({ x: state.x + (input * speed) / 60 }),
    distance: (a, b) => Math.abs(a.x - b.x),
    send: (first, inputs) => {
      socket.send(JSON.stringify({ first, inputs }));
    },
  });

  // The server sends such as {"ack": 7, "state": {"x": 0.5}, "queued": 1, "repeated": 0}.
  const decoder = new TextDecoder();
  socket.onMessage((bytes) => {
    clearInterval(hello);
    client.snapshot(JSON.parse(decoder.decode(bytes)) as Snapshot<State>);
  });
}
