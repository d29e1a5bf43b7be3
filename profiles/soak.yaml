# An hour in which players keep leaving and joining, to find leaks and drift.
duration: 1h
join: {over: 30s}
groups:
  regulars: {bots: 114}
  visitors: {bots: 90, network: wifi, stay: 2m, rejoin: true}
  hoppers: {bots: 36, network: 4g, stay: 10s, rejoin: true}
thresholds:
  - input_queue_delay.p99 < 250ms
  - inputs_repeated.ratio < 10%
  - join_time.p99 < 2s
