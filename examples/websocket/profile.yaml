driver: drift-websocket
bots: 24
duration: 20s
warmup: 2s
network: wifi
behaviour: hold-keys
thresholds:
  - input_queue_delay.p99 < 250ms
  - inputs_repeated.ratio < 10%
