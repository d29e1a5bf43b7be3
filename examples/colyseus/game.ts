// The state and the rules, which the server and its clients share.
import { schema, t, type SchemaType } from "@colyseus/schema";

export const tickRate = 30;
const speed = 6; // metres a second
const halfField = 50;

export const Player = schema({ x: t.float64().default(0), y: t.float64().default(0) }, "Player");
export type Player = SchemaType<typeof Player>;

// The tick makes every patch carry something, so that a gap between them is the network's.
export const Field = schema({ tick: t.uint32().default(0), players: t.map(Player) }, "Field");
export type Field = SchemaType<typeof Field>;

export const Move = schema({ dx: t.int8().default(0), dy: t.int8().default(0) }, "Move");
export type Move = SchemaType<typeof Move>;

export function walk(player: Pick<Player, "x" | "y">, move: Pick<Move, "dx" | "dy">, seconds: number): void {
  player.x = within(player.x + move.dx * speed * seconds);
  player.y = within(player.y + move.dy * speed * seconds);
}

function within(position: number): number {
  return Math.max(-halfField, Math.min(position, halfField));
}
