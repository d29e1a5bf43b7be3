# A good link with no trouble, on which a pacer should add nothing.
clock: virtual
duration: 30s
bots: 4
join: {over: 0s}
behaviour: {name: hold-keys, params: {hold: 20 ticks, until: 28s}}
network: {rtt: 40ms, jitter: 3ms, loss: 0.5%}
server: {map: open}
