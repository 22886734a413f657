global: {scrape_interval: 15s, evaluation_interval: 15s}
rule_files: [paraph/rules.yaml, paraph/alerts.yaml]
scrape_configs:
  # The name paraph resolves to every process.
  - job_name: paraph
    dns_sd_configs: [{names: [paraph], type: A, port: 8481}]
