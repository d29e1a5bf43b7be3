# Four uplink outages of ten ticks: a window of inputs survives them, and client.redundancy=3 does not.
clock: virtual
duration: 20s
bots: 2
join: {over: 0s}
behaviour: {name: hold-keys, params: {hold: 20 ticks}}
network:
  rtt: 250ms
  jitter: 25ms
  loss: 2%
  events:
    - {from: 200 ticks, every: 5s, for: 10 ticks, direction: up, loss: 100%}
client: {window: 32, pacer: fixed, start_lead: false}
server: {map: open, starved: wait}
