seed: 1
duration: 35s
warmup: 3s
clock: real
transport: vnet
target: []
bots_per_target: 0
driver: arena
options: {}
late_frames_allowed: 10%
networks:
  home: {jitter: 5ms, loss: 0.5%, rtt: 20ms..90ms}
bots: 240
behaviour: skirmish
network: broadband
join: {after: 0s, over: 1s, timeout: 8s}
stay: 0s
rejoin: false
client:
  timeout: 5s
  pacer: decay
  max_dilation: 5%
  buffer_decay: 2
  min_buffer: 1
  max_buffer: 8
  start_lead: true
  window: 64
  redundancy: 0
  render_rate: 60Hz
  interpolation: 100ms
  clock_drift: 0ppm
  predict_impacts_below: 220ms
  pause: {for: 0s, every: 0s, at: 0s}
groups:
  fibre:
    bots: 36
    behaviour: skirmish
    network: fibre
    join: {after: 0s, over: 1s, timeout: 8s}
    stay: 0s
    rejoin: false
    client:
      timeout: 5s
      pacer: decay
      max_dilation: 5%
      buffer_decay: 2
      min_buffer: 1
      max_buffer: 8
      start_lead: true
      window: 64
      redundancy: 0
      render_rate: 60Hz
      interpolation: 100ms
      clock_drift: 0ppm
      predict_impacts_below: 220ms
      pause: {for: 0s, every: 0s, at: 0s}
  broadband:
    bots: 60
    behaviour: skirmish
    network: home
    join: {after: 0s, over: 1s, timeout: 8s}
    stay: 0s
    rejoin: false
    client:
      timeout: 5s
      pacer: decay
      max_dilation: 5%
      buffer_decay: 2
      min_buffer: 1
      max_buffer: 8
      start_lead: true
      window: 64
      redundancy: 0
      render_rate: 60Hz
      interpolation: 100ms
      clock_drift: 0ppm
      predict_impacts_below: 220ms
      pause: {for: 0s, every: 0s, at: 0s}
  wifi:
    bots: 60
    behaviour: skirmish
    network: wifi
    join: {after: 0s, over: 1s, timeout: 8s}
    stay: 0s
    rejoin: false
    client:
      timeout: 5s
      pacer: decay
      max_dilation: 5%
      buffer_decay: 2
      min_buffer: 1
      max_buffer: 8
      start_lead: true
      window: 64
      redundancy: 0
      render_rate: 60Hz
      interpolation: 100ms
      clock_drift: 0ppm
      predict_impacts_below: 220ms
      pause: {for: 0s, every: 0s, at: 0s}
  congested:
    bots: 18
    behaviour: skirmish
    network: congested
    join: {after: 0s, over: 1s, timeout: 8s}
    stay: 0s
    rejoin: false
    client:
      timeout: 5s
      pacer: decay
      max_dilation: 5%
      buffer_decay: 2
      min_buffer: 1
      max_buffer: 8
      start_lead: true
      window: 64
      redundancy: 0
      render_rate: 60Hz
      interpolation: 100ms
      clock_drift: 0ppm
      predict_impacts_below: 220ms
      pause: {for: 0s, every: 0s, at: 0s}
  4g:
    bots: 18
    behaviour: skirmish
    network: 4g
    join: {after: 0s, over: 1s, timeout: 8s}
    stay: 0s
    rejoin: false
    client:
      timeout: 5s
      pacer: decay
      max_dilation: 5%
      buffer_decay: 2
      min_buffer: 1
      max_buffer: 8
      start_lead: true
      window: 64
      redundancy: 0
      render_rate: 60Hz
      interpolation: 100ms
      clock_drift: 0ppm
      predict_impacts_below: 220ms
      pause: {for: 0s, every: 0s, at: 0s}
  5g:
    bots: 12
    behaviour: skirmish
    network: 5g
    join: {after: 0s, over: 1s, timeout: 8s}
    stay: 0s
    rejoin: false
    client:
      timeout: 5s
      pacer: decay
      max_dilation: 5%
      buffer_decay: 2
      min_buffer: 1
      max_buffer: 8
      start_lead: true
      window: 64
      redundancy: 0
      render_rate: 60Hz
      interpolation: 100ms
      clock_drift: 0ppm
      predict_impacts_below: 220ms
      pause: {for: 0s, every: 0s, at: 0s}
  satellite:
    bots: 12
    behaviour: skirmish
    network: satellite
    join: {after: 0s, over: 1s, timeout: 8s}
    stay: 0s
    rejoin: false
    client:
      timeout: 5s
      pacer: decay
      max_dilation: 5%
      buffer_decay: 2
      min_buffer: 1
      max_buffer: 8
      start_lead: true
      window: 64
      redundancy: 0
      render_rate: 60Hz
      interpolation: 100ms
      clock_drift: 0ppm
      predict_impacts_below: 220ms
      pause: {for: 0s, every: 0s, at: 0s}
  intercontinental:
    bots: 12
    behaviour: skirmish
    network: intercontinental
    join: {after: 0s, over: 1s, timeout: 8s}
    stay: 0s
    rejoin: false
    client:
      timeout: 5s
      pacer: decay
      max_dilation: 5%
      buffer_decay: 2
      min_buffer: 1
      max_buffer: 8
      start_lead: true
      window: 64
      redundancy: 0
      render_rate: 60Hz
      interpolation: 100ms
      clock_drift: 0ppm
      predict_impacts_below: 220ms
      pause: {for: 0s, every: 0s, at: 0s}
  lan:
    bots: 6
    behaviour: skirmish
    network: lan
    join: {after: 0s, over: 1s, timeout: 8s}
    stay: 0s
    rejoin: false
    client:
      timeout: 5s
      pacer: decay
      max_dilation: 5%
      buffer_decay: 2
      min_buffer: 1
      max_buffer: 8
      start_lead: true
      window: 64
      redundancy: 0
      render_rate: 60Hz
      interpolation: 100ms
      clock_drift: 0ppm
      predict_impacts_below: 220ms
      pause: {for: 0s, every: 0s, at: 0s}
  bad:
    bots: 6
    behaviour: skirmish
    network: bad
    join: {after: 0s, over: 1s, timeout: 8s}
    stay: 0s
    rejoin: false
    client:
      timeout: 5s
      pacer: decay
      max_dilation: 5%
      buffer_decay: 2
      min_buffer: 1
      max_buffer: 8
      start_lead: true
      window: 64
      redundancy: 0
      render_rate: 60Hz
      interpolation: 100ms
      clock_drift: 0ppm
      predict_impacts_below: 220ms
      pause: {for: 0s, every: 0s, at: 0s}
server:
  max_players: 10000
  tick: 60Hz
  snapshot_every: 3
  match_size: 12
  map: arena
  starved: repeat
  max_queue: 60
  timeout: 5s
  max_rewind: 350ms
  extrapolate: true
  damage: true
thresholds:
  - bots_dropped.count == 0
  - inputs_lost.ratio < 1%
  - input_queue_delay{group=fibre}.p99 < 100ms
  - inputs_repeated{group=fibre}.ratio < 2%
  - inputs_repeated.ratio < 10%
