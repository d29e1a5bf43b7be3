// An ordinary geckos.io server: node server.ts PORT [BUFFER_TICKS]
// It signals over HTTP at that port, and plays with each client over UDP at another.
import { createServer } from "node:http";
import geckos, { type ServerChannel } from "@geckos.io/server";
import { everyTick, report, walk, type Input, type Inputs, type Snapshot } from "./game.ts";

const port = Number(process.argv[2] ?? 9208);
// A player's first input waits so many ticks, and so the later ones may be that late.
const bufferTicks = Number(process.argv[3] ?? 2);

class Player {
  private x = 0;
  private last: Input = 0;
  private waiting = new Map<number, Input>();
  // The number of the input that is due, which is unknown until the first has come.
  private due: number | undefined;
  private holdTicks = bufferTicks;

  take({ first, inputs }: Inputs): void {
    const due = (this.due ??= first + inputs.length - 1);
    inputs.forEach((input, i) => {
      if (first + i >= due) this.waiting.set(first + i, input);
    });
  }

  // An input that has not come by its tick is skipped, and the last one runs again.
  step(): Snapshot | undefined {
    if (this.due === undefined || this.holdTicks-- > 0) return undefined;
    const input = this.waiting.get(this.due);
    this.waiting.delete(this.due);
    report("player_ticks", 1);
    report("inputs_repeated", input === undefined ? 1 : 0);
    this.last = input ?? this.last;
    this.x = walk(this.x, this.last);
    return { ack: this.due++, x: this.x };
  }
}

const players = new Map<ServerChannel, Player>();
const io = geckos({ iceServers: [], bindAddress: "127.0.0.1" });
io.onConnection((channel) => {
  const player = new Player();
  players.set(channel, player);
  channel.on("inputs", (data) => {
    player.take(data as Inputs);
  });
  channel.onDisconnect(() => players.delete(channel));
});

everyTick(() => {
  for (const [channel, player] of players) {
    const snapshot = player.step();
    if (snapshot) channel.emit("snapshot", snapshot);
  }
});

const http = createServer();
io.addServer(http);
http.listen(port, "127.0.0.1");
