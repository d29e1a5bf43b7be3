driver: drift
bots: 240
duration: 1m
warmup: 5s
network: wifi
behaviour: hold-keys
thresholds:
  - input_queue_delay.p99 < 150ms
  - inputs_repeated.ratio < 5%
