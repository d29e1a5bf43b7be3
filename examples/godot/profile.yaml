# A predicted, time-dilated game on ENet, for Godot 3 (Debian's godot3-server).
#   loadbot run profile.yaml
#   loadbot run profile.yaml --bots 200 --set options.bots_per_process=50
#   loadbot run profile.yaml --clock virtual
#   loadbot tune profile.yaml --vary options.vars.buffer_decay=0.1,1,10
driver: exec
options:
  command: [godot3-server, --script, client.gd]
  server: [godot3-server, --script, server.gd]
  ready_when: listening
  # How fast a client's buffer of inputs shrinks, in inputs a second. This is so fast that loss causes corrections.
  vars: {buffer_decay: 10}
  metrics: [snapshots, corrections, correction_distance, buffer_target, input_queue_delay, inputs_repeated, player_ticks]

bots: 12
duration: 10s
warmup: 3s
join: {over: 1s, timeout: 30s}   # ENet doubles its wait after each lost handshake
client: {timeout: 30s}           # and is silent meanwhile, even after its first answer
network: {rtt: 80ms, jitter: 10ms, loss: 10%}
thresholds:
  - corrections.rate < 0.5
  - input_queue_delay.mean < 100ms
