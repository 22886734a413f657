# Small refunds run alone when the checks pass. Each kind of doubt goes to the person who owns it.
roles:
  FINANCE_APPROVER: {description: Decides large refunds.}
  POLICY_OWNER: {description: Decides exceptions to the refund policy.}
  WORKFLOW_OWNER: {description: Decides when the agent's sources disagree.}

reasons:
  reject: [NOT_ELIGIBLE, AMOUNT_WRONG, EVIDENCE_MISSING, OTHER]

actions:
  refund:
    title: Refund on payment {payment}
    description: Pay back part or all of a payment. Send the flag conflicting_evidence if your sources disagree.
    subject: "{payment}"
    args:
      type: object
      required: [payment, amount_minor]
      additionalProperties: false
      properties:
        payment: {type: string}
        amount_minor: {type: integer, minimum: 1, description: In minor units such as cents.}
    effect: {changes_system: true, leaves_company: true, reversible: false}
    mode: act_and_report
    agreed: {by: Head of finance, why: Below the line a review costs more than the mistakes that it finds.}
    approver: FINANCE_APPROVER
    approval_lasts: 10m
    deadline: 2d
    at_deadline: expire
    second_review: 5%
    facts:
      payment:
        target: payments
        get: /payments/{payment}
        fields: [customer, currency, refundable_minor, age_days]
        volatile: [age_days]
    amount: {value: args.amount_minor, unit: minor, currency: facts.payment.currency}
    rules:
      - above: [500.00 USD, 500.00 EUR, 50000 JPY]
        approver: FINANCE_APPROVER
        because: OVER_THRESHOLD
      - when: facts.payment.age_days > 30
        approver: POLICY_OWNER
        because: OUTSIDE_REFUND_PERIOD
        text: The payment is more than 30 days old.
      - when: '"conflicting_evidence" in claims.flags'
        approver: WORKFLOW_OWNER
        hide_advice: true
        because: CONFLICTING_EVIDENCE
        text: The agent says that its sources disagree.
      - when: args.amount_minor > facts.payment.refundable_minor
        mode: deny
        because: MORE_THAN_REFUNDABLE
        text: That much is not left to refund.
    limits:
      - per: "{facts.payment.customer}"
        within: 24h
        above: [1000.00 USD, 1000.00 EUR, 100000 JPY]
        approver: FINANCE_APPROVER
        because: MUCH_FOR_ONE_CUSTOMER
      - per: agent
        within: 1h
        more_than: 100
        approver: WORKFLOW_OWNER
        because: UNUSUALLY_MANY
    run:
      target: payments
      post: /payments/{payment}/refunds
      deduplicates: true
