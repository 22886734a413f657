tests:
  - name: logs are read at once, in production too
    kind: read_logs
    args: &checkout {host: web-1, service: checkout}
    expect: {mode: allow}

  - name: a restart runs alone in staging
    env: staging
    kind: restart_service
    args: *checkout
    expect: {mode: act_and_report, title: Restart checkout on web-1}

  - name: a restart needs approval in production
    env: production
    kind: restart_service
    args: *checkout
    expect: {mode: act_with_approval, approver: ON_CALL, because: NOT_STAGING}

  - name: an environment that nobody thought of counts as production
    env: disaster-recovery
    kind: restart_service
    args: *checkout
    expect: {mode: act_with_approval, approver: ON_CALL}

  - name: the fourth restart in an hour needs a person in staging too
    earlier:
      - {env: staging, kind: restart_service, args: *checkout, times: 3, ago: 30m}
    env: staging
    kind: restart_service
    args: *checkout
    expect: {mode: act_with_approval, approver: ON_CALL, because: RESTART_LOOP}

  - name: a host name cannot smuggle in a command
    env: staging
    kind: restart_service
    args: {host: "web-1; reboot", service: checkout}
    expect: {mode: deny, because: INVALID_ARGUMENTS}

  - name: deleting a database is denied
    env: staging
    kind: delete_database
    args: {name: orders}
    expect: {mode: deny, because: NEVER_ALLOWED}
