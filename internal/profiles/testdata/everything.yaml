# Every key, each at a value that is not its default.
seed: 7
duration: 40s
warmup: 2s
clock: virtual
transport: vnet
bots_per_target: 64
allow_targets: [10.0.0.0/8]
driver: mine
options: {region: eu, slots: [1, 2]}
late_frames_allowed: 2.5%
bots: 24
behaviour: strafe
network: lan
join: {after: 1s, over: 2s, timeout: 3s}
client:
  timeout: 4s
  pacer: adaptive
  max_dilation: 7%
  buffer_decay: 0.5
  min_buffer: 2
  max_buffer: 9
  start_lead: false
  window: 32
  redundancy: 3
  render_rate: 25Hz
  interpolation: 50ms
  clock_drift: -200ppm
  tolerance: 2cm
  predict_impacts_below: 150ms
server:
  max_players: 500
  tick: 16ms
  snapshot_every: 2
  match_size: 6
  map: open
  starved: wait
  max_queue: 30
  timeout: 6s
  max_rewind: 10 ticks
  extrapolate: false
  damage: false
groups:
  Zürich: {bots: 180, network: wifi}
  train:
    bots: 60
    network: tunnel
    behaviour: {name: hold-keys, params: {hold: 20 ticks}}
    join: {after: 5s, over: 10s}
    stay: 30s
    rejoin: true
    client: {render_rate: 30Hz, pause: {every: 10s, for: 500ms, at: 1s}}
  mine:
    behaviour: {command: [./my-plugin, --fast], name: camper, params: {maxRange: 1.5}, env: [MY_TOKEN]}
  apart:
    bots: 12
    behaviour: {name: skirmish, process: true}
networks:
  tunnel:
    rtt: 80ms
    jitter: 10ms
    loss: 1%
    up: {loss: 3%}
    events:
      - {from: 5s, until: 15s, every: 500ms, for: 4 ticks, direction: up, loss: 100%}
phases:
  calm: {from: 20s, until: 28s}
thresholds:
  - input_queue_delay.p99 < 100ms
  - corrections{group=train,phase=calm}.rate < 0.5
