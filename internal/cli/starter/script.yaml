# yaml-language-server: $schema=./loadbot.schema.json

# A loadbot profile for bots that are a script.

driver: script
options:
  script: bot.ts
  server: [./server, "{port}"]   # or leave this out, and name a running server as the target
  vars: {speed: 5}               # the script's bot.vars

bots: 50
duration: 20s
warmup: 5s
behaviour: hold-keys             # see "loadbot list behaviours"
network: broadband               # see "loadbot list networks"; or a tc netem line, or a ping log

# A broken rule fails the run, with exit code 99.
thresholds:
  - corrections.rate < 1
