# A predicted, time-dilated game in C#, on UDP. It needs the .NET 10 SDK.
#   dotnet build -c Release -o bin
#   loadbot run profile.yaml
#   loadbot run profile.yaml --bots 500
#   loadbot tune profile.yaml --vary options.vars.buffer_decay=0.1,1,10
driver: exec
options:
  command: [dotnet, bin/Game.dll, client]
  bots_per_process: 250
  server: [dotnet, bin/Game.dll, server, "{port}"]
  ready_when: listening
  # The debugger's thread doubles the cost of the virtual clock, and leaves files in /tmp.
  env: [DOTNET_EnableDiagnostics=0]
  plans: true
  # How fast a client's buffer of inputs shrinks, in inputs a second.
  vars: {buffer_decay: 0.5}
  metrics: [snapshots, corrections, correction_distance, input_queue_delay, inputs_repeated, player_ticks]

bots: 12
behaviour: hold-keys
duration: 10s
warmup: 3s
join: {over: 1s}
network: {rtt: 80ms, jitter: 20ms, loss: 20%}
thresholds:
  - corrections.rate < 0.5
  - input_queue_delay.mean < 100ms
