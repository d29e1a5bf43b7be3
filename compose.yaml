# A server, bots that test it, and Prometheus watching both at http://127.0.0.1:9090.
#
#   docker compose up --build
name: loadbot

x-loadbot: &loadbot
  build: .
  read_only: true
  tmpfs: [/tmp] # for the sockets of plugins
  cap_drop: [ALL]

services:
  server:
    <<: *loadbot
    command: [serve, "--listen=0.0.0.0:7777", "--metrics=0.0.0.0:9464"]

  bots:
    <<: *loadbot
    command: [run, "--target=server:7777", "--metrics=0.0.0.0:9465"]
    environment:
      LOADBOT_BOTS: ${LOADBOT_BOTS:-240}
      LOADBOT_DURATION: ${LOADBOT_DURATION:-2m}
      LOADBOT_NETWORK: ${LOADBOT_NETWORK:-broadband}
    depends_on: [server]

  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    volumes: ["./examples/prometheus.yml:/etc/prometheus/prometheus.yml:ro"]
    ports: ["127.0.0.1:9090:9090"]
