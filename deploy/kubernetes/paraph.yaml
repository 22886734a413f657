listen: 0.0.0.0:8480
metrics_listen: 0.0.0.0:8481
public_url: https://paraph.example.com
data: /var/lib/paraph
keys: /run/paraph
nats: {url: "tls://nats-1.nats,tls://nats-2.nats,tls://nats-3.nats"}
sign_in:
  # The range of the pods. The network policy admits none but the ingress controller's.
  trusted_proxies: [10.0.0.0/8]

# `paraph keys new` makes each key and its hash.
people:
  - {id: admin, roles: [APPROVER, operator, auditor, overseer], key_sha256: "${ADMIN_KEY_SHA256}"}
agents:
  - {id: agent, may_propose: ["*"], key_sha256: "${AGENT_KEY_SHA256}"}
