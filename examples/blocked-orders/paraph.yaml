# The operator's file of the demo. `paraph demo` fills in the variables, with fresh keys and its ERP stand-in.
listen: "${LISTEN}"
metrics_listen: "${METRICS_LISTEN}"
environment: demo
policy: policy.yaml

people:
  - {id: clerk, name: Clerk, roles: [CLERK], key_sha256: "${CLERK_KEY_SHA256}"}
  - {id: credit-manager, name: Credit manager, roles: [CREDIT_MANAGER], key_sha256: "${CREDIT_MANAGER_KEY_SHA256}"}
  - {id: head-of-finance, name: Head of finance, roles: [HEAD_OF_FINANCE], key_sha256: "${HEAD_OF_FINANCE_KEY_SHA256}"}
  - {id: admin, name: Admin, roles: [auditor, overseer, operator], key_sha256: "${ADMIN_KEY_SHA256}"}

agents:
  - id: order-agent
    may_propose: [request_credit_release, draft_customer_email, recommend_next_check, assign_worklist_owner]
    key_sha256: "${ORDER_AGENT_KEY_SHA256}"

sources:
  - {id: event-mesh, key_sha256: "${EVENT_MESH_KEY_SHA256}"}

triage:
  rules: triage.yaml
  key: "${ORDER_AGENT_KEY}"

targets:
  erp:
    odata: {url: "${ERP_URL}/sap/opu/odata/sap"}
    credentials: {basic: {user: PARAPH_WRITE, password: "${ERP_WRITE_PASSWORD}"}}
    read_credentials: {basic: {user: PARAPH_READ, password: "${ERP_READ_PASSWORD}"}}
