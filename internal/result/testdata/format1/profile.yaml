duration: 2s
warmup: 200ms
join: {over: 100ms}
behaviour: {name: skirmish, process: true}
groups:
  home: {bots: 4}
  train:
    bots: 2
    network: {rtt: 80ms, events: [{from: 1s, until: 1200ms, direction: up, loss: 100%}]}
phases:
  tunnel: {from: 1s, until: 2s}
thresholds:
  - input_queue_delay.p99 < 250ms
  - inputs_repeated{group=train,phase=tunnel}.ratio < 2%
