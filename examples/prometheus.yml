# For compose.yaml: the --metrics addresses of its server and its bots.
global:
  scrape_interval: 2s

scrape_configs:
  - job_name: server
    static_configs:
      - targets: ["server:9464"]
  - job_name: bots
    static_configs:
      - targets: ["bots:9465"]
