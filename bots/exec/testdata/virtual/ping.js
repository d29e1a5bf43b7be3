// ping.js PORT udp|tcp main|worker measures the round trip ten times a second.
const { Worker, isMainThread, parentPort } = require("node:worker_threads");

const [port, protocol, thread] = process.argv.slice(2);
const now = () => Number(process.hrtime.bigint()) / 1e6;
const report = (sent) => console.log(JSON.stringify({ metric: "rtt", value: now() - sent }));

function play(take) {
  const udp = protocol === "udp";
  const socket = udp ? require("node:dgram").createSocket("udp4") : new (require("node:net").Socket)();
  const ping = () => socket[udp ? "send" : "write"](Buffer.from(Float64Array.of(now()).buffer));
  socket.on(udp ? "message" : "data", (data) => take(data.readDoubleLE()));
  socket.connect(Number(port), "127.0.0.1", () => setInterval(ping, 100));
}

if (!isMainThread) {
  play((sent) => parentPort.postMessage(sent));
} else if (thread === "worker") {
  new Worker(__filename, { argv: process.argv.slice(2) }).on("message", report);
} else {
  play(report);
}
