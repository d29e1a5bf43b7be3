# Ten seconds of uplink bursts on a long, jittery link: the trade between corrections and input delay.
clock: virtual
duration: 30s
bots: 4
join: {over: 0s}
behaviour: {name: hold-keys, params: {hold: 20 ticks, until: 28s}}
network:
  rtt: 250ms
  jitter: 25ms
  loss: 2%
  events:
    - {from: 5s, until: 15s, every: 30 ticks, for: 4 ticks, direction: up, loss: 100%}
client: {start_lead: false}
server: {map: open}
phases:
  storm: {from: 10s, until: 15s}
  calm: {from: 20s, until: 28s}
