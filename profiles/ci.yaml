# Two matches on everyday networks and the virtual clock, as a quick gate for CI.
clock: virtual
duration: 20s
warmup: 2s
groups:
  home: {bots: 12, network: broadband}
  wifi: {bots: 6, network: wifi}
  mobile: {bots: 6, network: 4g}
# With no bumps or deaths to drown them out, corrections follow the netcode.
server: {map: open, damage: false}
thresholds:
  - input_queue_delay.p99 < 150ms
  - inputs_repeated.ratio < 3%
  - inputs_lost.ratio < 0.5%
  - corrections{cause=unexplained}.count == 0
