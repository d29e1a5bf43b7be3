# yaml-language-server: $schema=./loadbot.schema.json

# A loadbot profile for your own programs. No shell reads the commands.

driver: exec
options:
  # The client must send to {address}, which is the near end of its own lossy link.
  command: [./client, "{address}", "--buffer={var.buffer}"]
  server: [./server, "{port}"]   # or leave this out, and name a running server as the target
  vars: {buffer: 2}              # for "loadbot tune --vary options.vars.buffer=1,2,4"
  # joined_when: in the game     # text that a client prints once it plays

  # A program reports by printing lines such as {"metric": "corrections", "value": 1}.
  metrics: [corrections]         # see "loadbot list metrics"
  # Or read what it logs already, and try that with "loadbot check --log FILE".
  # preset: unreal
  # patterns:
  #   - {match: 'rewound by (?P<value>[0-9.]+) m', metric: correction_distance}

bots: 8
duration: 20s
join: {over: 4s, timeout: 30s}   # time for an engine to start
warmup: 5s
network: broadband               # see "loadbot list networks"; or a tc netem line, or a ping log

# To play two builds side by side, name groups.
# groups:
#   stable: {bots: 4}
#   beta: {bots: 4, options: {command: [./client-beta, "{address}"]}}

# A broken rule fails the run, with exit code 99.
thresholds:
  - corrections.rate < 1
