# Build the two programs beside this file, then run it:
#   cc -o client client.c && cc -o server server.c
#   loadbot run profile.yaml                  passes
#   loadbot run profile.yaml --network bad    breaks the threshold
driver: exec
options:
  command: [./client, "{host}", "{port}", "{seed}"]
  server: [./server, "{host}", "{port}"]
  ready_when: listening on
  metrics: [snapshots, corrections, input_latency, tick_time]
  custom_metrics:
    inputs_skipped: {kind: counter, help: inputs that the server went on without}

bots: 24
duration: 5s
network: perfect
thresholds:
  - corrections.rate < 0.5
