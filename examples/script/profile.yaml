# Scripted bots against a server in Node. For WebSocket, run `npm ci` and add --set options.vars.protocol=ws.
driver: script
options:
  script: skater.ts
  server: [node, server.ts, "{var.protocol}", "{port}"]
  vars: {protocol: udp}
bots: 20
duration: 10s
warmup: 3s
behaviour: hold-keys
network: wifi
thresholds:
  - corrections.rate < 1
  - corrections{cause=unexplained}.count == 0
  - input_queue_delay.p99 < 200ms
