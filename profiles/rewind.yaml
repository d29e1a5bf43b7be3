# Sixteen shots at a strafing target over a 500 ms round trip: all hit, and with server.max_rewind=250ms none does.
clock: virtual
duration: 12s
join: {over: 0s}
network: {rtt: 500ms, jitter: 25ms}
groups:
  shooter:
    bots: 1
    behaviour: {name: sniper, params: {every: 30 ticks, from: 2s, until: 10s}}
  target:
    bots: 1
    # A target that turned back would now and then cross a clamped shot by luck.
    behaviour: {name: strafe, params: {turn: 0}}
# Impacts are predicted even on this slow link, so that each miss is a denied hit with a cause.
client: {pacer: fixed, start_lead: false, predict_impacts_below: 1s}
server: {map: open, starved: wait, max_rewind: 1s, extrapolate: false, damage: false}
