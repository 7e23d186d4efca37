global:
  scrape_interval: 5s

scrape_configs:
  - job_name: portent
    static_configs:
      - targets: ["server:4480"]
