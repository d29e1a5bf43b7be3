# Two matches on a LAN at a 7 ms tick, with a snapshot on every tick.
bots: 24
network: lan
client: {interpolation: 3 ticks}
server: {tick: 7ms, snapshot_every: 1}
thresholds:
  - input_queue_delay.p50 < 30ms
  - corrections{cause=unexplained}.count == 0
