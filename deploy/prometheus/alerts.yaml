# Load rules.yaml too. docs/runbook.md says what to do about each alert.
groups:
  - name: paraph-oversight
    rules:
      - alert: ParaphApproverNotLooking
        expr: |
          max by (job, approver, kind) (paraph_approver_flagged) == 1
            or on (job, kind) max by (job, kind) (paraph_flagged_approvers) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ or $labels.approver "Someone" }} may be deciding {{ $labels.kind }} without looking.'
      - alert: ParaphApprovalBurst
        # It lasts an hour. ParaphApproverNotLooking goes on for as long as the flag does.
        expr: |
          max by (job, approver) (paraph_approver_signal{signal="burst"})
            unless max by (job, approver) (paraph_approver_signal{signal="burst"} offset 1h)
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.approver }} made a run of decisions faster than anyone could look at them.'
      - alert: ParaphDrillsMissed
        expr: |
          sum by (job, kind) (increase(paraph:drills:total{result="missed"}[14d]))
            / (sum by (job, kind) (increase(paraph:drills:total[14d])) >= 10) > 0.5
        labels: {severity: warning}
        annotations:
          summary: 'Most drills on {{ $labels.kind }} were missed in the last two weeks.'
      - alert: ParaphSecondReviewsDisagree
        expr: |
          sum by (job, kind) (increase(paraph:second_reviews:total{result="disagreed"}[14d]))
            / (sum by (job, kind) (increase(paraph:second_reviews:total[14d])) >= 20) > 0.2
        labels: {severity: warning}
        annotations:
          summary: 'Over a fifth of the second reviews of {{ $labels.kind }} disagreed in the last two weeks.'
      - alert: ParaphBacklogOld
        expr: max by (job, kind, role) (paraph_oldest_wait_seconds) > 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: 'A {{ $labels.kind }} has waited for {{ $labels.role }} for more than a day.'
      - alert: ParaphProposalsExpiring
        expr: increase(paraph:expiries:total[1h]) > 0
        labels: {severity: info}
        annotations:
          summary: 'Proposals expired in the last hour because nobody answered.'

  - name: paraph-health
    rules:
      - alert: ParaphDown
        expr: up{job=~"paraph.*"} == 0 or absent(up{job=~"paraph.*"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'Prometheus cannot reach {{ or $labels.instance "any process of Paraph" }}.'
      - alert: ParaphNotReady
        expr: paraph_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} runs but is not ready.'
      - alert: ParaphLagging
        expr: paraph_lag_events > 10000 or paraph_index_lag_events > 100000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} is far behind the stream.'
      - alert: ParaphOversightSilent
        expr: max by (job) (paraph_ready) unless max by (job) (paraph_oversight_readable) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'No process exports the figures of oversight, so most other alerts cannot fire.'
      - alert: ParaphUnknownOutcome
        expr: max by (job) (paraph_open_proposals{status="unknown"}) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: 'A call may or may not have taken effect, and someone must find out.'
      - alert: ParaphProposalsStuck
        expr: |
          max by (job, status) (paraph_oldest_unmoved_seconds{status=~"proposed|approved"}) > 300
            unless on (job) paraph_stops > 0
        labels: {severity: critical}
        annotations:
          summary: 'A proposal has been {{ $labels.status }} for more than five minutes.'
      - alert: ParaphBadToken
        expr: increase(paraph:bad_tokens:total[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: 'The executor refused an approval that was forged, copied or for another action.'
      - alert: ParaphManyRefusals
        expr: sum by (job, code) (rate(paraph:refused_attempts:total[10m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Many requests are being refused as {{ $labels.code }}.'
      - alert: ParaphStopped
        expr: max by (job, scope) (paraph_stops) > 0
        labels: {severity: warning}
        annotations:
          summary: 'The stop switch is thrown (scope: {{ $labels.scope }}).'
      - alert: ParaphPolicyBroken
        expr: max by (job) (paraph_policy_broken) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The policy file has a mistake, and the policy before it is still in force.'
      - alert: ParaphChannelStuck
        expr: |
          max by (job, channel) (paraph_channel_backlog) > 0
            unless sum by (job, channel) (increase(paraph_channel_deliveries_total{outcome="sent"}[5m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: 'Nothing has gone out through {{ $labels.channel }} for half an hour.'
      - alert: ParaphMessagesDropped
        expr: sum by (job, channel) (increase(paraph_channel_deliveries_total{outcome="dropped"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: 'Paraph gave up on a message through {{ $labels.channel }}.'
      - alert: ParaphEventsParked
        expr: max by (job) (paraph_triage_events{state="parked"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Triage gave up on business events.'
      - alert: ParaphEventsWaiting
        expr: max by (job) (paraph_triage_events{state="waiting"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: 'Business events have been waiting for triage for an hour.'

  - name: paraph-audit
    rules:
      - alert: ParaphAuditChainBroken
        expr: max by (job) (paraph_audit_chain_broken) == 1
        labels: {severity: critical}
        annotations:
          summary: 'The stored audit log has been changed or cut.'
      - alert: ParaphAuditStreamAltered
        expr: max by (job) (paraph_audit_stream_altered) == 1
        labels: {severity: critical}
        annotations:
          summary: 'The audit stream has settings that would let it lose entries.'
      - alert: ParaphAuditDelayed
        expr: |
          max by (job) (paraph_audit_delay_seconds) > 60
            or (max by (job) (paraph_ready) unless max by (job) (paraph_audit_entries))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'Events are not reaching the audit log.'
      - alert: ParaphCheckpointsFailing
        expr: max by (job, to) (paraph_audit_checkpoint_failing) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: 'Checkpoints are not reaching their {{ $labels.to }}.'
