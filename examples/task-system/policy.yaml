roles:
  CREDIT_MANAGER: {}
  HEAD_OF_FINANCE: {includes: [CREDIT_MANAGER]}
reasons:
  reject: [RISK_TOO_HIGH, DATA_WRONG, OTHER]
actions:
  release_order:
    title: Release order {order}
    args:
      type: object
      required: [order, net]
      additionalProperties: false
      properties:
        order: {type: string}
        net: {type: number}
    effect: {changes_system: true, leaves_company: false, reversible: false}
    approver: CREDIT_MANAGER
    amount: {value: args.net, currency: EUR}
    rules:
      - {above: 50000 EUR, approver: HEAD_OF_FINANCE, because: LARGE_ORDER}
    run: {target: erp, post: "/orders/{order}/release"}
