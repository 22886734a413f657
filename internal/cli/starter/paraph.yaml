# The operator's file. Paths are relative to it.
listen: 127.0.0.1:8480         # API, web inbox, MCP
metrics_listen: 127.0.0.1:8481 # /metrics, /healthz, /readyz
data: data                     # the store, the index, and Paraph's own keys
environment: production
policy: policy.yaml

# Only hashes of keys stand here. `paraph keys new` makes another pair.
people:
  - id: admin
    name: Administrator
    roles: [APPROVER, operator, auditor, overseer]
    key_sha256: "{{.AdminHash}}"

agents:
  - id: agent
    may_propose: ["*"]
    key_sha256: "{{.AgentHash}}"

targets:
{{.Targets}}
