# Debian's SuperTuxKart as it ships: no code is changed, and no script stands between.
# A network namespace keeps it from reaching anything else:
#   unshare -rn sh -c 'ip link set lo up && loadbot run profile.yaml'
driver: exec
options:
  command: [/usr/games/supertuxkart, --no-graphics, --no-sound, "--connect-now={target}", --auto-connect, --network-ai=1]
  server: [/usr/games/supertuxkart, --no-graphics, --no-sound, --lan-server=loadbot, "--server-config={home}/server.xml", --connection-debug]
  home: home
  vars: {players: 3}   # as many as there are bots
  joined_when: The server accepted the connection
  playing_when: Controller action   # the server has had a kart's first input
  patterns:
    - {match: 'Server received at \d+ message from', metric: late_inputs}
    - {match: The game is considered finished, metric: races_ended}
  may_be_zero: [late_inputs, races_ended]

groups:
  racers: {bots: 2}
  # The server ends a race that only its AI drives, so one player sits at the start.
  host:
    bots: 1
    scale: false
    options:
      command: [/usr/games/supertuxkart, --no-graphics, --no-sound, "--connect-now={target}", --auto-connect]

duration: 40s
join: {timeout: 30s}
client: {timeout: 20s}   # a client is silent while it loads the track
network: {rtt: 80ms, jitter: 20ms, loss: 2%}
thresholds:
  - late_inputs.rate < 5
  - races_ended.count == 0   # or the figures would be those of the lobby
