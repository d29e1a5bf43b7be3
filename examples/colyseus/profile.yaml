# A predicted game on Colyseus, over WebSocket. It needs Node 22.18 or later.
#   npm ci
#   loadbot run profile.yaml
#   loadbot run profile.yaml --set options.vars.push=2
driver: exec
options:
  command: [node, client.ts]
  bots_per_process: 50
  server: [node, server.ts, "{port}", "{var.push}"]
  ready_when: listening
  # The seconds between the server's pushes of each player, or 0 for none.
  vars: {push: 0}
  metrics: [snapshots, snapshot_gap, corrections, correction_distance]

bots: 100
duration: 15s
warmup: 5s
join: {over: 2s, timeout: 20s} # each lost packet of a handshake costs a second
network: 4g
thresholds:
  - corrections.rate < 0.6
  - snapshot_gap.p99 < 250ms
  - stream_delay.p99 < 250ms
