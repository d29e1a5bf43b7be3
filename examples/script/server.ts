// The skaters' server: node server.ts udp|ws PORT
import { createSocket } from "node:dgram";
import { decodeInputs, encodeSnapshot, type Report, step, tickRate } from "./game.ts";

const snapshotEvery = 3;
const timeoutMs = 5000;
const queueMax = 120;

class Player {
  heard = 0;
  private readonly send: (packet: Uint8Array) => void;
  private readonly report: Report = { ack: 0, state: { x: 0, v: 0 }, queued: 0, repeated: 0, queueDelay: -1 };
  private readonly queue = new Map<number, { push: number; arrived: number }>();
  private push = 0;

  constructor(send: (packet: Uint8Array) => void) {
    this.send = send;
  }

  receive(packet: Uint8Array) {
    this.heard = performance.now();
    const { first, pushes } = decodeInputs(packet);
    pushes.forEach((push, i) => {
      const ahead = first + i - this.report.ack;
      if (ahead > 0 && ahead <= queueMax && !this.queue.has(first + i)) {
        this.queue.set(first + i, { push, arrived: this.heard });
      }
    });
  }

  /** Each tick is the next input's turn. If that is missing, the last one is repeated. */
  tick(sends: boolean) {
    const report = this.report;
    const input = this.queue.get(++report.ack);
    this.queue.delete(report.ack);
    this.push = input?.push ?? this.push;
    report.state = step(report.state, this.push);
    report.queued = this.queue.size;
    report.repeated += input ? 0 : 1;
    report.queueDelay = input ? performance.now() - input.arrived : -1;
    if (sends) this.send(encodeSnapshot(report));
  }
}

const players = new Map<unknown, Player>();

function receive(from: unknown, packet: Uint8Array, send: (packet: Uint8Array) => void) {
  if (packet.length < 4) return;
  const player = players.get(from) ?? new Player(send);
  players.set(from, player);
  player.receive(packet);
}

const [protocol, port] = process.argv.slice(2);
if (protocol === "ws") {
  const { WebSocketServer } = await import("ws");
  new WebSocketServer({ host: "127.0.0.1", port: Number(port), path: "/play" }).on("connection", (socket) => {
    socket.on("error", console.error);
    socket.on("message", (packet: Buffer) => {
      receive(socket, packet, socket.send.bind(socket));
    });
  });
} else {
  const socket = createSocket({ type: "udp4", recvBufferSize: 4 << 20 }, (packet, from) => {
    receive(`${from.address}:${String(from.port)}`, packet, (answer) => {
      socket.send(answer, from.port, from.address);
    });
  });
  socket.bind(Number(port), "127.0.0.1");
}

const start = performance.now();
function tick(number: number) {
  for (const [from, player] of players) {
    player.tick(number % snapshotEvery === 0);
    if (performance.now() - player.heard > timeoutMs) players.delete(from);
  }
  setTimeout(tick, Math.max(0, start + ((number + 1) * 1000) / tickRate - performance.now()), number + 1);
}
tick(0);
