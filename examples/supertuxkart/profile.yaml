# Debian's SuperTuxKart as it ships. A network namespace keeps it from reaching anything else:
#   unshare -rn sh -c 'ip link set lo up && loadbot check profile.yaml --repeatable'
driver: exec
options:
  command: [./start, "bot{bot}", "--connect-now={address}", --auto-connect, --network-ai=1]
  server: [./start, server, --lan-server=loadbot, --server-config=server.xml, "--port={port}", --connection-debug]
  ready_timeout: 3m
  patterns:
    - {match: 'Server received at .* message from', metric: late_inputs}

groups:
  drivers: {bots: 2}
  # The server ends a race that has only the game's own drivers.
  idle: {bots: 1, options: {command: [./start, "bot{bot}", "--connect-now={address}", --auto-connect]}}
duration: 40s
join: {timeout: 30s}
client: {timeout: 30s}
network: {rtt: 80ms, jitter: 20ms, loss: 2%}
thresholds:
  - late_inputs.rate < 1
