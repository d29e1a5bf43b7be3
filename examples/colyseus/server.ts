// An ordinary Colyseus server, which knows nothing of loadbot: node server.ts PORT [PUSH_SECONDS]
import { Room, Server, type Client, type StepContext } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { Field, Move, Player, tickRate, walk } from "./game.ts";

const port = Number(process.argv[2] ?? 2567);
// Every so often the server pushes each player, which no client can foresee. At 0 it never does.
const pushTicks = Math.round(Number(process.argv[3] ?? 0) * tickRate);
const pushMetres = 1;

class FieldRoom extends Room<{ state: Field; input: Move }> {
  state = new Field();
  maxClients = 10;
  // TCP loses no input, but delivers those of a stall all at once.
  inputs = this.defineInput(Move, { bufferMaxSize: 10 * tickRate, sanitize: { dx: [-1, 1], dy: [-1, 1] } });

  onCreate(): void {
    this.setFixedTimestep((step) => {
      this.simulate(step);
    }, tickRate);
  }

  onJoin(client: Client): void {
    this.state.players.set(client.sessionId, new Player());
  }

  onLeave(client: Client): void {
    this.state.players.delete(client.sessionId);
  }

  private simulate({ tick, dt }: StepContext): void {
    this.state.tick = tick;
    for (const [id, player] of this.state.players) {
      for (const move of this.inputs.get(id)) walk(player, move, dt);
      if (pushTicks > 0 && tick % pushTicks === 0) player.x += player.x > 0 ? -pushMetres : pushMetres;
    }
  }
}

const server = new Server({ transport: new WebSocketTransport(), greet: false });
server.define("field", FieldRoom);
await server.listen(port, "127.0.0.1");
console.log("listening");
