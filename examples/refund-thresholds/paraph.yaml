# Each caller's key here is "example-" and their id. For real use, make keys with `paraph keys new`.
listen: 127.0.0.1:8480
environment: production
people:
  - id: finance
    name: Finance approver
    roles: [FINANCE_APPROVER]
    key_sha256: 4d0c867c955a2385578676d64a56ed75ec52f417029169529f76f6a4634633f8
  - id: policy-owner
    name: Policy owner
    roles: [POLICY_OWNER, auditor, overseer]
    key_sha256: e4cfdc461ad5d949fb6bdbb5f83156dbdc2c657e6d923a09211f1100c075a9d0
  - id: workflow-owner
    name: Workflow owner
    roles: [WORKFLOW_OWNER, operator]
    key_sha256: bc0752ce28e5b3714196a68f27479ac875772dd3d5d0ca55e42e334ec5a1f9fb
agents:
  - id: refund-agent
    may_propose: [refund]
    key_sha256: 96ac12e26c9d3ddff2a68e1f65a0e600ed49165bfe5ebd627e0d77f07ea0ced2
targets:
  # Point this at your payment service. The paths that it must serve are in policy.yaml.
  payments: {http: {url: "http://127.0.0.1:9000"}}
