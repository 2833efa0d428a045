# k6 sends its metrics by remote write. Without Docker, `shelflife up` swaps the targets for local ones.
global:
  scrape_interval: 1s
  scrape_timeout: 1s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: api
    static_configs:
      - targets: ["api-1:8480", "api-2:8480"]

  # The lab reports for Postgres, Redis and the gateway as well as for itself.
  - job_name: lab
    static_configs:
      - targets: ["lab:8481"]
