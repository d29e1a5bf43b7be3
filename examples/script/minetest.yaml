# 100 scripted players on Debian's minetest-server. Its own log is what counts them.
driver: script
options:
  script: minetest.ts
  schema: {tick_rate: 10}
  custom_metrics:
    moved_by_server: {kind: counter, help: times that the server put a player back}
  server: [/usr/games/minetestserver, --config, minetest.conf, --gameid, minetest, --world, world, --logfile, "", --port, "{port}"]
  env: [HOME=.]
  patterns: [{match: "joins game", metric: players_logged}]
bots: 100
join: {over: 10s, timeout: 20s}
duration: 15s
behaviour: hold-keys
network: broadband
thresholds:
  - players_logged.count == 100
  - moved_by_server.rate < 0.1
