# The business owner's file: what agents may ask for, and who decides. `paraph policy check` checks it.
roles:
  APPROVER: {}

reasons:
  reject: [DATA_WRONG, WRONG_ACTION, OTHER]
  undo: [NOT_NEEDED, OTHER]

actions:
  # Changes nothing and leaves the company, so it is a draft: a person edits and sends it.
  draft_reply:
    title: Reply to {to}
    args:
      type: object
      required: [to, text]
      properties:
        to: {type: string}
        text: {type: string}
    effect: {changes_system: false, leaves_company: true}
    approver: APPROVER

  # Cannot be taken back, so it runs only after a person approves this exact call.
  refund:
    title: Refund order {order}
    subject: "{order}"
    args:
      type: object
      required: [order, amount_cents]
      properties:
        order: {type: string}
        amount_cents: {type: integer, minimum: 1}
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: APPROVER
    run: {target: shop, post: "/refunds/{order}"}
