# Each caller's key here is "example-" and their id. For real use, make keys with `paraph keys new`.
listen: 127.0.0.1:8480
people:
  - id: credit-manager
    name: Credit manager
    email: credit-manager@example.com
    roles: [CREDIT_MANAGER]
  - id: head-of-finance
    name: Head of finance
    email: head-of-finance@example.com
    roles: [HEAD_OF_FINANCE, auditor, operator]
    key_sha256: 20daa042d939e22b15bbec7e7c3d6af8a34af907aa9737cc20510ba03cc9d308
agents:
  - id: order-agent
    may_propose: [release_order]
    key_sha256: ecb8fa70c5d9c38da063f1f3a8e927f4f4d4d21d1d278dd336e43a7e7bef4b76
targets:
  erp: {http: {url: "http://127.0.0.1:8490/erp"}}
channels:
  webhooks:
    - id: tasks
      url: http://127.0.0.1:8490/webhook
      secret: ${WEBHOOK_SECRET}
      roles: [CREDIT_MANAGER]
  task_systems:
    # It may speak for both people, but only as credit managers: a large release is decided in Paraph.
    - id: tasks
      key_sha256: 1e8490bfa9033c40d30ba00d65d466e178800a6e1d462537fdef62babf7f8a90
      people: [credit-manager, head-of-finance]
      roles: [CREDIT_MANAGER]
