driver: drift-pion
bots: 12
duration: 10s
warmup: 4s
network: wifi
behaviour: hold-keys
thresholds:
  - input_queue_delay.p99 < 250ms
  - inputs_repeated.ratio < 10%
