import type { Bot } from "loadbot";

// Pings the server from within loadbot, beside the clients that are programs.
export default function (bot: Bot): void {
  const socket = bot.udp();
  setInterval(() => socket.send(new Uint8Array([0])), 30);
}
