# Found by loadbot hunt. It breaks: rtt.p99<70ms
duration: 3s
clock: virtual
bots: 2
behaviour:
  name: hold-keys
  params: {hold: 20 ticks, until: 28s}
network: {jitter: 100us, keep_order: true, rtt: 70ms}
join:
  over: 0s
server:
  map: open
thresholds:
  - rtt.p99<70ms
