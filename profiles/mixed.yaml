# 240 bots on ten kinds of network share matches, and each kind is reported on its own.
#
# The shares are a starting point: put in those of your own players. A run is
# long enough for every bot to meet its network's slowest event, a 4G handover.
duration: 35s
warmup: 3s

networks:
  # Each bot draws its own distance from the server.
  home: {base: broadband, rtt: 20ms..90ms}

groups:
  fibre: {bots: 36, network: fibre}
  broadband: {bots: 60, network: home}
  wifi: {bots: 60, network: wifi}
  congested: {bots: 18, network: congested}
  4g: {bots: 18, network: 4g}
  5g: {bots: 12, network: 5g}
  satellite: {bots: 12, network: satellite}
  intercontinental: {bots: 12, network: intercontinental}
  lan: {bots: 6, network: lan}
  bad: {bots: 6, network: bad}

thresholds:
  - bots_dropped.count == 0
  - inputs_lost.ratio < 1%
  # Players on good lines must not pay for the others.
  - input_queue_delay{group=fibre}.p99 < 100ms
  - inputs_repeated{group=fibre}.ratio < 2%
  - inputs_repeated.ratio < 10%
