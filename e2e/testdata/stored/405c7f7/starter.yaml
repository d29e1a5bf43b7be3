# yaml-language-server: $schema=./loadbot.schema.json

# A loadbot profile. Every key is optional, and "loadbot check FILE" shows them all.

bots: 240
duration: 20s
clock: real                  # virtual: repeatable, and as fast as the CPU allows
# target: 127.0.0.1:7777     # a running server; left out, loadbot starts its own

behaviour: skirmish          # see "loadbot list behaviours"
network: broadband           # see "loadbot list networks"; or a tc netem line, or a ping log

client:
  pacer: decay               # how bots steer their input buffer: fixed, decay or adaptive
  buffer_decay: 2            # inputs a second; slower gives fewer corrections and more delay
  max_dilation: 5%

server:
  tick: 60Hz
  match_size: 12

# To mix players, name groups. The keys above become their defaults.
# groups:
#   home: {bots: 180, network: wifi}
#   train: {bots: 60, network: tunnel, client: {render_rate: 30Hz}}
# networks:
#   tunnel:
#     rtt: 80ms
#     jitter: 10ms
#     events:
#       - {from: 5s, until: 7s, loss: 100%}

# A broken rule fails the run, with exit code 99. See "loadbot list metrics".
thresholds:
  - input_queue_delay.p99 < 250ms
  - inputs_repeated.ratio < 10%
