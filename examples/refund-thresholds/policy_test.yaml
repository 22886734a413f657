tests:
  - name: 50,000 minor units run alone
    kind: refund
    args: {payment: P1, amount_minor: 50000}
    facts: &recent
      payment: {customer: C1, currency: USD, refundable_minor: 90000, age_days: 3}
    expect: {mode: act_and_report, because: []}

  - name: one more needs finance
    kind: refund
    args: {payment: P1, amount_minor: 50001}
    facts: *recent
    expect: {mode: act_with_approval, approver: FINANCE_APPROVER, because: OVER_THRESHOLD}

  - name: a yen is its own minor unit
    kind: refund
    args: {payment: P1, amount_minor: 50001}
    facts:
      payment: {customer: C1, currency: JPY, refundable_minor: 90000, age_days: 3}
    expect: {mode: act_with_approval, approver: FINANCE_APPROVER, because: OVER_THRESHOLD}

  - name: a currency that is not listed never runs alone
    kind: refund
    args: {payment: P1, amount_minor: 49000}
    facts:
      payment: {customer: C1, currency: KWD, refundable_minor: 90000, age_days: 3}
    expect: {mode: act_with_approval, approver: FINANCE_APPROVER, because: UNLISTED_CURRENCY}

  - name: an old payment goes to the policy owner
    kind: refund
    args: {payment: P1, amount_minor: 1000}
    facts: &old
      payment: {customer: C1, currency: USD, refundable_minor: 90000, age_days: 31}
    expect: {mode: act_with_approval, approver: POLICY_OWNER, because: OUTSIDE_REFUND_PERIOD}

  - name: a large refund on an old payment needs both
    kind: refund
    args: {payment: P1, amount_minor: 60000}
    facts: *old
    expect: {mode: act_with_approval, approver: [FINANCE_APPROVER, POLICY_OWNER]}

  - name: conflicting evidence goes to the workflow owner
    kind: refund
    args: {payment: P1, amount_minor: 1000}
    flags: [conflicting_evidence]
    facts: *recent
    expect: {mode: act_with_approval, approver: WORKFLOW_OWNER, because: CONFLICTING_EVIDENCE}

  - name: more than is left is denied
    kind: refund
    args: {payment: P1, amount_minor: 90001}
    facts: *recent
    expect: {mode: deny, because: MORE_THAN_REFUNDABLE}

  - name: without the payment the hard check cannot be made, so it stops
    kind: refund
    args: {payment: P1, amount_minor: 1000}
    expect: {mode: deny, because: [CANNOT_BE_CHECKED, FACT_MISSING]}

  - name: the third refund just under the line for one customer needs finance
    earlier:
      - {kind: refund, args: {payment: P1, amount_minor: 49900}, facts: *recent, times: 2, ago: 23h}
    kind: refund
    args: {payment: P2, amount_minor: 49900}
    facts: *recent
    expect: {mode: act_with_approval, approver: FINANCE_APPROVER, because: MUCH_FOR_ONE_CUSTOMER}

  - name: a day later it runs alone again
    earlier:
      - {kind: refund, args: {payment: P1, amount_minor: 49900}, facts: *recent, times: 2, ago: 25h}
    kind: refund
    args: {payment: P2, amount_minor: 49900}
    facts: *recent
    expect: {mode: act_and_report}

  - name: an agent that runs wild is held
    earlier:
      - {kind: refund, args: {payment: P1, amount_minor: 1}, facts: *recent, times: 100}
    kind: refund
    args: {payment: P2, amount_minor: 1}
    facts: *recent
    expect: {mode: act_with_approval, approver: WORKFLOW_OWNER, because: UNUSUALLY_MANY}
