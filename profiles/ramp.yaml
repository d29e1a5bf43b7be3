# 600 bots join one by one over 50 s, to show the load at which figures bend.
bots: 600
duration: 60s
join: {over: 50s}
thresholds:
  - input_queue_delay.p99 < 250ms
  - inputs_repeated.ratio < 10%
