apiVersion: 1
providers:
  - {name: paraph, type: file, options: {path: /etc/grafana/paraph}}
