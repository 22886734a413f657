# promtool test rules deploy/prometheus/rules_test.yaml
rule_files: [rules.yaml, alerts.yaml]
group_eval_order: [paraph-totals, paraph-oversight, paraph-health, paraph-audit]
evaluation_interval: 1m

tests:
  - name: a total is counted once as replicas take turns, even while both export
    interval: 1m
    input_series:
      - {series: 'paraph_decisions_total{job="paraph", instance="a", kind="refund", role="A", outcome="approved", edited="false", channel="web"}', values: 100 110 120 stale _ 150 160}
      - {series: 'paraph_decisions_total{job="paraph", instance="b", kind="refund", role="A", outcome="approved", edited="false", channel="web"}', values: _ _ 120 130 140 stale}
    promql_expr_test:
      - expr: sum(paraph:decisions:total)
        eval_time: 2m
        exp_samples: [{value: 120}]
      - expr: round(sum(increase(paraph:decisions:total[6m])))
        eval_time: 6m
        exp_samples: [{value: 60}]

  - name: a flagged approver is named, and one left out of the metrics still counts
    interval: 1m
    input_series:
      - {series: 'paraph_approver_flagged{job="paraph", instance="a", approver="blind", kind="refund"}', values: 0x4 1x5}
      - {series: 'paraph_approver_flagged{job="paraph", instance="a", approver="careful", kind="refund"}', values: 0x10}
      - {series: 'paraph_flagged_approvers{job="paraph", instance="a", kind="refund"}', values: 0x4 1x5}
      - {series: 'paraph_flagged_approvers{job="paraph", instance="a", kind="restart"}', values: 0x4 1x5}
    alert_rule_test:
      - {alertname: ParaphApproverNotLooking, eval_time: 3m}
      - alertname: ParaphApproverNotLooking
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph, approver: blind, kind: refund}
            exp_annotations: {summary: 'blind may be deciding refund without looking.'}
          - exp_labels: {severity: warning, job: paraph, kind: restart}
            exp_annotations: {summary: 'Someone may be deciding restart without looking.'}

  - name: a burst is critical for an hour, and a mere hint is not
    interval: 1m
    input_series:
      - {series: 'paraph_approver_signal{job="paraph", instance="a", approver="blind", kind="refund", signal="burst"}', values: _x3 1x90}
      - {series: 'paraph_approver_signal{job="paraph", instance="a", approver="expert", kind="refund", signal="faster_than_colleagues"}', values: 1x9}
    alert_rule_test:
      - {alertname: ParaphApprovalBurst, eval_time: 1m}
      - {alertname: ParaphApprovalBurst, eval_time: 70m}
      - alertname: ParaphApprovalBurst
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: paraph, approver: blind}
            exp_annotations: {summary: 'blind made a run of decisions faster than anyone could look at them.'}

  - name: drills and second reviews alert only once there are enough
    interval: 1m
    input_series:
      - {series: 'paraph_drills_total{job="paraph", instance="a", kind="refund", role="A", result="missed"}', values: 0+1x30}
      - {series: 'paraph_drills_total{job="paraph", instance="a", kind="restart", role="A", result="missed"}', values: 0+1x30}
      - {series: 'paraph_drills_total{job="paraph", instance="a", kind="restart", role="A", result="caught"}', values: 0+4x30}
      - {series: 'paraph_second_reviews_total{job="paraph", instance="a", kind="refund", first="approved", result="disagreed"}', values: 0+1x30}
      - {series: 'paraph_second_reviews_total{job="paraph", instance="a", kind="refund", first="approved", result="agreed"}', values: 0+1x30}
      - {series: 'paraph_second_reviews_total{job="paraph", instance="a", kind="restart", first="approved", result="disagreed"}', values: 0+1x30}
      - {series: 'paraph_second_reviews_total{job="paraph", instance="a", kind="restart", first="approved", result="agreed"}', values: 0+9x30}
    alert_rule_test:
      - {alertname: ParaphDrillsMissed, eval_time: 5m}
      - alertname: ParaphDrillsMissed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph, kind: refund}
            exp_annotations: {summary: 'Most drills on refund were missed in the last two weeks.'}
      - {alertname: ParaphSecondReviewsDisagree, eval_time: 5m}
      - alertname: ParaphSecondReviewsDisagree
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph, kind: refund}
            exp_annotations: {summary: 'Over a fifth of the second reviews of refund disagreed in the last two weeks.'}

  - name: a wait of more than a day
    interval: 1m
    input_series:
      - {series: 'paraph_oldest_wait_seconds{job="paraph", instance="a", kind="refund", role="A"}', values: 86200+60x9}
    alert_rule_test:
      - {alertname: ParaphBacklogOld, eval_time: 2m}
      - alertname: ParaphBacklogOld
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph, kind: refund, role: A}
            exp_annotations: {summary: 'A refund has waited for A for more than a day.'}

  - name: the very first expiry and bad token count
    interval: 1m
    input_series:
      - {series: 'paraph_oversight_readable{job="paraph", instance="a"}', values: 1x90}
      - {series: 'paraph_expiries_total{job="paraph", instance="a", kind="refund", role="A"}', values: _x5 1x85}
      - {series: 'paraph_executor_refusals_total{job="paraph", instance="a", code="TOKEN_EXPIRED"}', values: 0+1x90}
      - {series: 'paraph_executor_refusals_total{job="paraph", instance="a", code="BAD_TOKEN"}', values: _x5 1x85}
    alert_rule_test:
      - {alertname: ParaphProposalsExpiring, eval_time: 3m}
      - alertname: ParaphProposalsExpiring
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: info, job: paraph}
            exp_annotations: {summary: 'Proposals expired in the last hour because nobody answered.'}
      - {alertname: ParaphProposalsExpiring, eval_time: 80m}
      - {alertname: ParaphBadToken, eval_time: 3m}
      - alertname: ParaphBadToken
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: paraph}
            exp_annotations: {summary: 'The executor refused an approval that was forged, copied or for another action.'}
      - {alertname: ParaphBadToken, eval_time: 80m}

  - name: an old bad token does not alert again when another replica takes over
    interval: 1m
    input_series:
      - {series: 'paraph_oversight_readable{job="paraph", instance="a"}', values: 1x4 stale}
      - {series: 'paraph_executor_refusals_total{job="paraph", instance="a", code="BAD_TOKEN"}', values: 3x4 stale}
      - {series: 'paraph_oversight_readable{job="paraph", instance="b"}', values: _x6 0 1x9}
      - {series: 'paraph_executor_refusals_total{job="paraph", instance="b", code="BAD_TOKEN"}', values: _x7 3x9}
    alert_rule_test:
      - {alertname: ParaphBadToken, eval_time: 12m}

  - name: a process that is down, not ready or behind
    interval: 1m
    input_series:
      - {series: 'up{job="paraph", instance="a"}', values: 1x4 0x20}
      - {series: 'paraph_ready{job="paraph", instance="b"}', values: 1x4 0x20}
      - {series: 'paraph_lag_events{job="paraph", instance="b"}', values: 20000x20}
      - {series: 'paraph_index_lag_events{job="paraph", instance="c"}', values: 200000x5 0x15}
    alert_rule_test:
      - {alertname: ParaphDown, eval_time: 6m}
      - alertname: ParaphDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: paraph, instance: a}
            exp_annotations: {summary: 'Prometheus cannot reach a.'}
      - {alertname: ParaphNotReady, eval_time: 6m}
      - alertname: ParaphNotReady
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: paraph, instance: b}
            exp_annotations: {summary: 'b runs but is not ready.'}
      - {alertname: ParaphLagging, eval_time: 5m}
      - alertname: ParaphLagging
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph, instance: b}
            exp_annotations: {summary: 'b is far behind the stream.'}

  - name: nothing is scraped at all
    interval: 1m
    alert_rule_test:
      - alertname: ParaphDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 'Prometheus cannot reach any process of Paraph.'}

  - name: a service that is missing
    interval: 1m
    input_series:
      - {series: 'paraph_ready{job="paraph", instance="a"}', values: 1x30}
      - {series: 'paraph_oversight_readable{job="paraph", instance="a"}', values: 1x10 0x20}
      - {series: 'paraph_audit_entries{job="paraph", instance="a"}', values: 7x10 stale}
    alert_rule_test:
      - {alertname: ParaphOversightSilent, eval_time: 15m}
      - alertname: ParaphOversightSilent
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph}
            exp_annotations: {summary: 'No process exports the figures of oversight, so most other alerts cannot fire.'}
      - {alertname: ParaphAuditDelayed, eval_time: 10m}
      - alertname: ParaphAuditDelayed
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: paraph}
            exp_annotations: {summary: 'Events are not reaching the audit log.'}

  - name: an unknown outcome that does not settle by itself
    interval: 1m
    input_series:
      - {series: 'paraph_open_proposals{job="paraph", instance="a", status="unknown"}', values: 1x5 0 1x20}
      - {series: 'paraph_open_proposals{job="paraph", instance="a", status="pending"}', values: 9x26}
    alert_rule_test:
      - {alertname: ParaphUnknownOutcome, eval_time: 12m}
      - alertname: ParaphUnknownOutcome
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: paraph}
            exp_annotations: {summary: 'A call may or may not have taken effect, and someone must find out.'}

  - name: an approval that does not start is stuck, unless it is stopped
    interval: 1m
    input_series:
      - {series: 'paraph_oldest_unmoved_seconds{job="paraph", instance="a", status="approved"}', values: 0+60x20}
      - {series: 'paraph_oldest_unmoved_seconds{job="paraph", instance="a", status="pending"}', values: 9000x20}
      - {series: 'paraph_stops{job="paraph", instance="a", scope="everything"}', values: 0x9 1x10}
    alert_rule_test:
      - {alertname: ParaphProposalsStuck, eval_time: 4m}
      - alertname: ParaphProposalsStuck
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, job: paraph, status: approved}
            exp_annotations: {summary: 'A proposal has been approved for more than five minutes.'}
      - {alertname: ParaphProposalsStuck, eval_time: 12m}
      - {alertname: ParaphStopped, eval_time: 7m}
      - alertname: ParaphStopped
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph, scope: everything}
            exp_annotations: {summary: 'The stop switch is thrown (scope: everything).'}

  - name: a lasting flood of refusals
    interval: 1m
    input_series:
      - {series: 'paraph_refused_attempts_total{job="paraph", instance="a", code="forbidden"}', values: 0+120x30}
      - {series: 'paraph_refused_attempts_total{job="paraph", instance="a", code="stale"}', values: 0+2x30}
    alert_rule_test:
      - {alertname: ParaphManyRefusals, eval_time: 8m}
      - alertname: ParaphManyRefusals
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph, code: forbidden}
            exp_annotations: {summary: 'Many requests are being refused as forbidden.'}

  - name: a broken policy file
    interval: 1m
    input_series:
      - {series: 'paraph_policy_broken{job="paraph", instance="a"}', values: 1x10}
    alert_rule_test:
      - {alertname: ParaphPolicyBroken, eval_time: 3m}
      - alertname: ParaphPolicyBroken
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph}
            exp_annotations: {summary: 'The policy file has a mistake, and the policy before it is still in force.'}

  - name: any one audit replica raises the alarm
    interval: 1m
    input_series:
      - {series: 'paraph_audit_chain_broken{job="paraph", instance="a"}', values: 0x40}
      - {series: 'paraph_audit_chain_broken{job="paraph", instance="b"}', values: 0x4 1x35}
      - {series: 'paraph_audit_stream_altered{job="paraph", instance="a"}', values: 0x4 1x35}
      - {series: 'paraph_audit_delay_seconds{job="paraph", instance="a"}', values: 0x4 90x35}
      - {series: 'paraph_audit_checkpoint_failing{job="paraph", instance="a", to="webhook"}', values: 1x40}
    alert_rule_test:
      - {alertname: ParaphAuditChainBroken, eval_time: 3m}
      - alertname: ParaphAuditChainBroken
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, job: paraph}
            exp_annotations: {summary: 'The stored audit log has been changed or cut.'}
      - {alertname: ParaphAuditStreamAltered, eval_time: 3m}
      - alertname: ParaphAuditStreamAltered
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, job: paraph}
            exp_annotations: {summary: 'The audit stream has settings that would let it lose entries.'}
      - {alertname: ParaphAuditDelayed, eval_time: 3m}
      - alertname: ParaphAuditDelayed
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, job: paraph}
            exp_annotations: {summary: 'Events are not reaching the audit log.'}
      - {alertname: ParaphCheckpointsFailing, eval_time: 20m}
      - alertname: ParaphCheckpointsFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph, to: webhook}
            exp_annotations: {summary: 'Checkpoints are not reaching their webhook.'}

  - name: business events that are parked, or go on waiting
    interval: 1m
    input_series:
      - {series: 'paraph_triage_events{job="paraph", instance="a", state="parked"}', values: 0x9 2x90}
      - {series: 'paraph_triage_events{job="paraph", instance="a", state="waiting"}', values: 5x19 0 5x80}
    alert_rule_test:
      - {alertname: ParaphEventsParked, eval_time: 9m}
      - alertname: ParaphEventsParked
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph}
            exp_annotations: {summary: 'Triage gave up on business events.'}
      - {alertname: ParaphEventsWaiting, eval_time: 70m}
      - alertname: ParaphEventsWaiting
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph}
            exp_annotations: {summary: 'Business events have been waiting for triage for an hour.'}

  - name: a channel that is stuck, as against one that is busy
    interval: 1m
    input_series:
      - {series: 'paraph_channel_backlog{job="paraph", instance="a", channel="slack"}', values: 4x50}
      - {series: 'paraph_channel_backlog{job="paraph", instance="a", channel="mail"}', values: 4x50}
      - {series: 'paraph_channel_deliveries_total{job="paraph", instance="a", channel="slack", outcome="sent"}', values: 9x50}
      - {series: 'paraph_channel_deliveries_total{job="paraph", instance="a", channel="mail", outcome="sent"}', values: 0+1x50}
      - {series: 'paraph_channel_deliveries_total{job="paraph", instance="a", channel="slack", outcome="dropped"}', values: 0x29 1x20}
    alert_rule_test:
      - {alertname: ParaphChannelStuck, eval_time: 20m}
      - {alertname: ParaphMessagesDropped, eval_time: 20m}
      - alertname: ParaphChannelStuck
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph, channel: slack}
            exp_annotations: {summary: 'Nothing has gone out through slack for half an hour.'}
      - alertname: ParaphMessagesDropped
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, job: paraph, channel: slack}
            exp_annotations: {summary: 'Paraph gave up on a message through slack.'}
