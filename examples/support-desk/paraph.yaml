# Each caller's key here is "example-" and their id. For real use, make keys with `paraph keys new`.
listen: 127.0.0.1:8480
environment: production
people:
  - id: support
    name: Support
    roles: [SUPPORT]
    key_sha256: fe1c4f4affbe248fc898f19d1cb408023de1f78ae832f670e04ca4664350a2be
  - id: team-lead
    name: Team lead
    roles: [TEAM_LEAD]
    key_sha256: 56d38bfde0fe195bc8d4a60fecd7ca86c8064e6bcf243f955bc5739a6448de07
  - id: head-of-support
    name: Head of support
    roles: [HEAD_OF_SUPPORT, auditor, overseer, operator]
    key_sha256: b3b9c982f11ba7fdb5cdc335aacae229c22e0701cf8e8913dbba8c142c229a75
agents:
  - id: support-agent
    may_propose: ["*"]
    key_sha256: cd7abacf9d8bfa103b8a1b5792d61364e2918f91101188eec69846a993fec671
targets:
  # Point this at your shop. The paths that it must serve are in policy.yaml.
  shop: {http: {url: "http://127.0.0.1:9000"}}
