# 240 bots skirmish on broadband for 20 s, played from a plugin process.
behaviour: {name: skirmish, process: true}
thresholds:
  - input_queue_delay.p99 < 250ms
  - inputs_repeated.ratio < 10%
  - inputs_lost.ratio < 1%
