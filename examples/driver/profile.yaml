# Every second, the way up fails for four ticks. A buffer that decays slowly is
# still there for the next failure, and makes every input wait.
driver: stroll
clock: virtual
bots: 12
duration: 20s
warmup: 5s
behaviour: hold-keys
network:
  rtt: 40ms
  jitter: 5ms
  events:
    - {every: 1s, for: 4 ticks, direction: up, loss: 100%}
thresholds:
  - input_queue_delay.p99 < 100ms
  - corrections.rate < 0.15
