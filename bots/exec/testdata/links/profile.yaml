driver: exec
clock: virtual
options:
  command: [python3, client.py, "{target_host}", "{target_port}"]
  server: [python3, server.py, "{port}"]
  ready_when: ready
  metrics: [rtt]
  custom_metrics: {echo: {kind: distribution, unit: ms}}
bots: 1
duration: 4s
join: {over: 0s, timeout: 20s}
network: {rtt: 80ms}
late_frames_allowed: 100%
