# A good link that is 40 ms slower each way for 200 ms in every 2 s, as Wi-Fi is while it scans.
clock: virtual
duration: 30s
bots: 4
join: {over: 0s}
behaviour: {name: hold-keys, params: {hold: 20 ticks, until: 28s}}
network:
  rtt: 60ms
  jitter: 3ms
  loss: 0.5%
  events:
    - {from: 2s, every: 2s, for: 200ms, extra_delay: 40ms}
server: {map: open}
