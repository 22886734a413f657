roles:
  SUPPORT: {}
  LEAD: {includes: [SUPPORT]}
reasons:
  reject: [DATA_WRONG, OTHER]
  undo: [NOT_NEEDED, OTHER]
actions:
  refund:
    title: Refund order {order}
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    amount: {value: args.euros, currency: EUR}
    rules:
      - {above: 100 EUR, approver: LEAD, because: LARGE}
      - {above: 1000 EUR, approver: LEAD, retype: [amount], hide_advice: true, because: VERY_LARGE}
      - {above: 100000 EUR, mode: deny, because: ABSURD}
    run: {target: shop, post: /refunds}
  tag:
    effect: &harmless {changes_system: true, leaves_company: false, reversible: true}
    approver: SUPPORT
    undo: {kind: untag}
    run: {target: shop, post: /tags}
  untag:
    only_as_undo: true
    effect: *harmless
    approver: SUPPORT
    run: {target: shop, post: /untags}
  flaky:
    mode: act_and_report
    effect: {changes_system: true, leaves_company: false, reversible: false}
    approver: SUPPORT
    run: {target: shop, post: /hang-up}
