// A bot that joins a stock Minetest 5 server as a new player, and walks where its behaviour leads. It does not predict.
import type { Bot, Socket } from "loadbot";

const tickRate = 10; // as options.schema.tick_rate
const walkSpeed = 3; // nodes a second
const unitsPerNode = 10;

const toServer = { init: 0x02, init2: 0x11, playerPos: 0x23, clientReady: 0x43, firstSrp: 0x50 };
const toClient = { hello: 0x02, authAccept: 0x03, accessDenied: 0x0a, movePlayer: 0x34, announceMedia: 0x3c };

// A message is an array of bytes, with its numbers big-endian.
const u16 = (n: number) => [(n >> 8) & 0xff, n & 0xff];
const i32 = (n: number) => [...u16(n >> 16), ...u16(n)];
const text = (s: string) => [...u16(s.length), ...new TextEncoder().encode(s)];

export default function (bot: Bot) {
  const connection = new Connection(bot.udp(), receive);
  // Only a new name needs no password.
  const name = `bot${String(bot.number)}-${Date.now().toString(36)}`;
  const at = { x: 0, y: 0, z: 0 };
  let walking = false;

  const hello = setInterval(() => {
    // The serialization version, no compression, and the range of protocol versions.
    connection.send(toServer.init, [29, ...u16(0), ...u16(37), ...u16(41), ...text(name)]);
  }, 300);
  bot.onLeave(() => {
    connection.disconnect();
  });

  function receive(command: number, body: DataView) {
    switch (command) {
      case toClient.hello:
        clearInterval(hello);
        connection.sendReliably(toServer.firstSrp, [...text("salt"), ...text("verifier"), 0]);
        break;
      case toClient.authAccept:
        connection.sendReliably(toServer.init2, text("en"));
        break;
      case toClient.announceMedia:
        connection.sendReliably(toServer.clientReady, [5, 6, 0, 0, ...text("loadbot"), ...u16(6)]);
        break;
      case toClient.accessDenied:
        bot.fail(`access denied with code ${String(body.getUint8(0))}`);
        break;
      case toClient.movePlayer:
        moveTo(body.getFloat32(0), body.getFloat32(4), body.getFloat32(8));
    }
  }

  // The server places a player who joins, and puts back one whose move it refuses.
  function moveTo(x: number, y: number, z: number) {
    bot.count("moved_by_server", walking && Math.hypot(x - at.x, y - at.y, z - at.z) > unitsPerNode ? 1 : 0);
    Object.assign(at, { x, y, z });
    if (!walking) setInterval(walk, 1000 / tickRate);
    walking = true;
    bot.joined();
  }

  // Minetest's y points up, and its ground is x and z.
  function walk() {
    const { move } = bot.step({ self: { position: [at.x / unitsPerNode, at.z / unitsPerNode] } });
    const speed = (walkSpeed * unitsPerNode) / Math.max(1, Math.hypot(move.x, move.y));
    at.x += (move.x * speed) / tickRate;
    at.z += (move.y * speed) / tickRate;
    const positionAndSpeed = [at.x, at.y, at.z, move.x * speed, 0, move.y * speed].flatMap((n) => i32(n * 100));
    // Then come pitch, yaw, keys, the field of view, and how far the bot wants to see.
    connection.send(toServer.playerPos, [...positionAndSpeed, ...i32(0), ...i32(0), ...i32(0), 100, 1]);
  }
}

const protocolId = 0x4f457403;
const kind = { control: 0, original: 1, split: 2, reliable: 3 };
const control = { ack: 0, setPeerId: 1, disconnect: 3 };
const firstSequence = 65500;

/** Minetest's reliable layer over UDP. Of a message that is split, it hands on only the first part. */
class Connection {
  private peer = 0;
  private sequence = firstSequence;
  private readonly unacked = new Map<number, number[]>();
  private readonly channels = [0, 1, 2].map(() => ({ next: firstSequence, early: new Map<number, DataView>() }));
  private readonly socket: Socket<Uint8Array>;
  private readonly receive: (command: number, body: DataView) => void;

  constructor(socket: Socket<Uint8Array>, receive: (command: number, body: DataView) => void) {
    this.socket = socket;
    this.receive = receive;
    socket.onMessage((packet) => {
      const view = new DataView(packet.buffer);
      this.take(view.getUint8(6), after(view, 7));
    });
    setInterval(() => {
      for (const packet of this.unacked.values()) this.write(0, packet);
    }, 500);
    this.sendReliably(0, []); // The server answers with a peer's number.
  }

  send(command: number, body: number[]) {
    if (this.peer !== 0) this.write(0, [kind.original, ...u16(command), ...body]);
  }

  sendReliably(command: number, body: number[]) {
    const packet = [kind.reliable, ...u16(this.sequence), kind.original, ...u16(command), ...body];
    this.unacked.set(this.sequence, packet);
    this.sequence = (this.sequence + 1) & 0xffff;
    this.write(0, packet);
  }

  disconnect() {
    this.write(0, [kind.control, control.disconnect]);
  }

  private write(channel: number, packet: number[]) {
    this.socket.send(new Uint8Array([...i32(protocolId), ...u16(this.peer), channel, ...packet]));
  }

  private take(channel: number, packet: DataView) {
    switch (packet.getUint8(0)) {
      case kind.control:
        if (packet.getUint8(1) === control.ack) this.unacked.delete(packet.getUint16(2));
        if (packet.getUint8(1) === control.setPeerId) this.peer = packet.getUint16(2);
        break;
      case kind.original:
        this.receive(packet.getUint16(1), after(packet, 3));
        break;
      case kind.split:
        if (packet.getUint16(5) === 0) this.receive(packet.getUint16(7), after(packet, 9));
        break;
      case kind.reliable:
        this.takeInOrder(channel, packet.getUint16(1), after(packet, 3));
        this.write(channel, [kind.control, control.ack, ...u16(packet.getUint16(1))]);
    }
  }

  private takeInOrder(number: number, sequence: number, packet: DataView) {
    const channel = this.channels[number];
    if (!channel || ((sequence - channel.next) & 0xffff) >= 0x8000) return;
    channel.early.set(sequence, packet);
    for (let next = channel.early.get(channel.next); next; next = channel.early.get(channel.next)) {
      channel.early.delete(channel.next);
      channel.next = (channel.next + 1) & 0xffff;
      this.take(number, next);
    }
  }
}

function after(view: DataView, bytes: number): DataView {
  return new DataView(view.buffer, view.byteOffset + bytes);
}
