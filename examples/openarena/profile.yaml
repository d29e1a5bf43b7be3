# Debian's OpenArena as it ships (openarena and openarena-server): no code is changed, and no script stands between.
# The engine's own settings are in baseoa/. A network namespace keeps it from reaching anything else:
#   unshare -rn sh -c 'ip link set lo up && loadbot run profile.yaml'
driver: exec
options:
  command: [/usr/lib/ioquake3/ioquake3,
    +set, com_basegame, baseoa, +set, fs_basepath, /usr/lib/openarena, +set, fs_steampath, ., +set, fs_homepath, "./home/client{bot}",
    +set, com_protocol, 71, +set, com_legacyprotocol, 71, +set, net_ip, 127.0.0.1, +set, net_port, 0, +set, net_qport, "{bot}",
    +connect, "{address}"]
  server: [/usr/lib/ioquake3/ioq3ded,
    +set, com_basegame, baseoa, +set, fs_basepath, /usr/lib/openarena-server, +set, fs_steampath, ., +set, fs_homepath, ./home/server,
    +set, com_protocol, 71, +set, com_legacyprotocol, 71, +set, net_ip, 127.0.0.1, +set, net_port, "{port}",
    +set, dedicated, 1, +map, oa_dm4]
  env: [SDL_VIDEODRIVER=offscreen]
  joined_when: in the game
  preset: quake3

bots: 2
duration: 20s
join: {timeout: 30s}
client: {timeout: 20s}   # a client sends little while it loads the level
network: {rtt: 100ms, jitter: 20ms, loss: 20%}
thresholds:
  - corrections.rate < 5
