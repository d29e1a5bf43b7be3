driver: exec
clock: virtual
options:
  command: [python3, ping.py, "{port}", udp, select]
  server: [python3, echo.py, "{port}", udp]
  metrics: [rtt, snapshots]
bots: 2
duration: 3s
warmup: 1s
join: {over: 0s}
network: {rtt: 80ms}
