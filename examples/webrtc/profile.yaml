# A predicted game on geckos.io, over WebRTC. It needs Linux, a C compiler, and Node 22.18 or later.
# The signalling, and the UDP ports that it agrees on, all cross each bot's link.
#   npm ci
#   loadbot run profile.yaml
#   loadbot tune profile.yaml --vary options.vars.redundancy=1,3
driver: exec
options:
  command: [node, client.ts, "http://{target}", "{var.redundancy}"]
  joined_when: in the game
  server: [node, server.ts, "{port}", "{var.buffer}"]
  # The ticks for which the server holds inputs back, and how many inputs each message carries.
  vars: {buffer: 3, redundancy: 3}
  metrics: [input_latency, snapshots, corrections, player_ticks, inputs_repeated]

bots: 4
duration: 20s
warmup: 8s
join: {over: 1s, timeout: 20s}
network: 4g
thresholds:
  - input_latency.p99 < 400ms
  - inputs_repeated.ratio < 5%
