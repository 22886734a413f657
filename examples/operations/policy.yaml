# An agent helps to run services. The same file serves staging and production: env is the environment in paraph.yaml.
roles:
  ON_CALL: {}
  OPERATIONS_LEAD: {includes: [ON_CALL]}

reasons:
  reject: [WRONG_HOST, NOT_NOW, WOULD_NOT_HELP, OTHER]

actions:
  read_logs:
    description: Read the latest log lines of a service.
    args: &service_on_host
      type: object
      required: [host, service]
      additionalProperties: false
      properties:
        host: {type: string, pattern: "^[a-z0-9.-]+$"}
        service: {type: string, pattern: "^[a-z0-9-]+$"}
    mode: allow
    run: {target: fleet, get: "/hosts/{host}/services/{service}/logs"}

  restart_service:
    title: Restart {service} on {host}
    subject: "{service} on {host}"
    args: *service_on_host
    mode: act_and_report
    agreed: {by: Operations lead, why: No customer notices a restart in staging.}
    approver: ON_CALL
    approval_lasts: 5m
    deadline: 15m
    at_deadline: escalate_then_expire
    escalate_to: OPERATIONS_LEAD
    remember_rejections: 1h
    rules:
      # Naming the one safe environment keeps a new one from running alone by accident.
      - when: env != "staging"
        approver: ON_CALL
        retype: host
        because: NOT_STAGING
        text: Customers may notice this restart.
    limits:
      - per: subject
        within: 1h
        more_than: 3
        approver: ON_CALL
        because: RESTART_LOOP
    run: {target: fleet, post: "/hosts/{host}/services/{service}/restart"}

  delete_database:
    mode: deny
    agreed: {by: Operations lead, why: No agent has a reason to.}
