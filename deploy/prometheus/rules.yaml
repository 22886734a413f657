# One oversight replica at a time exports the totals of the whole log. These rules drop the labels that name the
# replica, so that each total stays one series when another takes over. Take rate() and increase() of these.
# Each installation of Paraph needs a job name of its own that begins with "paraph".
groups:
  - name: paraph-totals
    rules:
      - record: paraph:decisions:total
        expr: max by (job, kind, role, outcome, edited, channel) (paraph_decisions_total)
      - record: paraph:unopened_decisions:total
        expr: max by (job, kind, role) (paraph_unopened_decisions_total)
      - record: paraph:overrides:total
        expr: max by (job, kind, role, outcome, reason) (paraph_overrides_total)
      - record: paraph:undos:total
        expr: max by (job, kind, role, reason) (paraph_undos_total)
      - record: paraph:automatic_actions:total
        expr: max by (job, kind) (paraph_automatic_actions_total)
      - record: paraph:drills:total
        expr: max by (job, kind, role, result) (paraph_drills_total)
      - record: paraph:second_reviews:total
        expr: max by (job, kind, first, result) (paraph_second_reviews_total)
      - record: paraph:executor_refusals:total
        expr: max by (job, code) (paraph_executor_refusals_total)
      - record: paraph:refused_attempts:total
        expr: max by (job, code) (paraph_refused_attempts_total)
      - record: paraph:time_to_decide_seconds:bucket
        expr: max by (job, kind, role, le) (paraph_time_to_decide_seconds_bucket)
      - record: paraph:review_seconds:bucket
        expr: max by (job, kind, role, le) (paraph_review_seconds_bucket)

      # These two are 0 before the first case, which increase() would otherwise miss.
      - record: paraph:bad_tokens:total
        expr: |
          max by (job) (paraph_executor_refusals_total{code="BAD_TOKEN"})
            or 0 * max by (job) (paraph_oversight_readable == 1)
      - record: paraph:expiries:total
        expr: |
          sum by (job) (max by (job, kind, role) (paraph_expiries_total))
            or 0 * max by (job) (paraph_oversight_readable == 1)
