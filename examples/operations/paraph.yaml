# Each caller's key here is "example-" and their id. For real use, make keys with `paraph keys new`.
listen: 127.0.0.1:8480
environment: production
people:
  - id: on-call
    name: On call
    roles: [ON_CALL, operator]
    key_sha256: 28938505c81b8757b0d2100e5ea52d5a3e17a0fd0b5e12c1fad35c903f84ebce
  - id: operations-lead
    name: Operations lead
    roles: [OPERATIONS_LEAD, auditor, overseer, operator]
    key_sha256: 79bf4d663048c26202623008b92d536c11384b3f1577f490ca28575c87436339
agents:
  - id: operations-agent
    may_propose: ["*"]
    key_sha256: 54a19a1623984789b9c5ac3e7c5209e1c734469482ad963b5a4b2a2a50a241e7
targets:
  # Point this at the service that manages your hosts. The paths that it must serve are in policy.yaml.
  fleet: {http: {url: "http://127.0.0.1:9000"}}
