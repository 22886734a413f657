# A support agent answers tickets. It may read orders; every refund, parcel and reply needs a person.
roles:
  SUPPORT: {}
  TEAM_LEAD: {includes: [SUPPORT]}
  HEAD_OF_SUPPORT: {includes: [TEAM_LEAD]}

reasons:
  reject: [NOT_ELIGIBLE, AMOUNT_WRONG, WRONG_ACTION, OTHER]
  undo: [NOT_NEEDED, OTHER]

defaults:
  deadline: 4h
  remind_every: 1h
  escalate_to: HEAD_OF_SUPPORT

actions:
  get_order:
    description: Read one order.
    args: {type: object, required: [order], properties: {order: {type: string}}}
    mode: allow
    run: {target: shop, get: "/orders/{order}"}

  refund:
    title: Refund {amount} {facts.order.currency} on order {order}
    description: Pay money back to the customer of a ticket.
    subject: "{order}"
    args:
      type: object
      required: [ticket, order, amount]
      additionalProperties: false
      properties:
        ticket: {type: string}
        order: {type: string}
        amount: {type: number, exclusiveMinimum: 0, multipleOf: 0.01}
    effect: {changes_system: true, leaves_company: true, reversible: false}
    agreed: {by: Head of support, why: Money that has left cannot be fetched back.}
    approver: SUPPORT
    # &name marks a value, so that *name can repeat it further down.
    facts: &ticket_and_order
      ticket: {target: shop, get: "/tickets/{ticket}", fields: [customer]}
      order: {target: shop, get: "/orders/{order}", fields: [customer, total, currency]}
    amount: {value: args.amount, currency: facts.order.currency}
    rules:
      - above: 100.00 USD
        approver: TEAM_LEAD
        because: OVER_SUPPORT_LIMIT
      - above: 500.00 USD
        approver: HEAD_OF_SUPPORT
        retype: amount
        because: OVER_TEAM_LEAD_LIMIT
      # All refunds of this order in one bundle count together.
      - when: sum(actions.filter(a, a.kind == "refund" && a.args.order == args.order).map(a, a.args.amount)) > facts.order.total
        mode: deny
        because: MORE_THAN_WAS_PAID
        text: A refund cannot be larger than its order.
      - &same_customer
        when: facts.order.customer != facts.ticket.customer
        mode: deny
        because: NOT_THE_CUSTOMERS_ORDER
        text: Order {order} does not belong to the customer of ticket {ticket}.
    limits:
      - per: "{facts.order.customer}"
        within: 7d
        above: 500.00 USD
        approver: HEAD_OF_SUPPORT
        because: MUCH_FOR_ONE_CUSTOMER
    run:
      target: shop
      post: /orders/{order}/refunds
      lookup: {get: "/operations/{operation}"}

  send_replacement:
    title: Send a replacement for {item} of order {order}
    description: Ship an item again. Propose it in one bundle with create_return_label.
    subject: "{order}"
    args: &one_item
      type: object
      required: [ticket, order, item]
      additionalProperties: false
      properties:
        ticket: {type: string}
        order: {type: string}
        item: {type: string}
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    facts: *ticket_and_order
    rules:
      - *same_customer
      - when: '!actions.exists(a, a.kind == "create_return_label" && a.args == args)'
        approver: TEAM_LEAD
        because: NOTHING_COMES_BACK
        text: The customer would keep the first item too.
    run:
      target: shop
      post: /orders/{order}/replacements
      lookup: {get: "/operations/{operation}"}

  create_return_label:
    title: Create a return label for {item} of order {order}
    subject: "{order}"
    args: *one_item
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    facts: *ticket_and_order
    rules: [*same_customer]
    run:
      target: shop
      post: /orders/{order}/labels
      deduplicates: true

  reply_to_customer:
    title: Reply on ticket {ticket}
    description: Send the customer a message. Put it after the actions that it tells of.
    subject: "{ticket}"
    args: &message
      type: object
      required: [ticket, text]
      additionalProperties: false
      properties:
        ticket: {type: string}
        text: {type: string, minLength: 1}
    sensitive: [text]
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    run: {target: shop, post: "/tickets/{ticket}/replies"}

  add_ticket_note:
    title: Add a note to ticket {ticket}
    subject: "{ticket}"
    args: *message
    sensitive: [text]
    effect: {changes_system: true, leaves_company: false, reversible: true}
    agreed: {by: Head of support, why: Only colleagues see a note.}
    approver: SUPPORT
    run: {target: shop, post: "/tickets/{ticket}/notes"}
    undo:
      kind: remove_ticket_note
      args: {ticket: "{ticket}", note: "{result.id}"}

  remove_ticket_note:
    title: Remove a note from ticket {ticket}
    only_as_undo: true
    run: {target: shop, delete: "/tickets/{ticket}/notes/{note}"}

  hand_over_ticket:
    title: Take over ticket {ticket}
    description: Give an unclear ticket to a person, and say what is unclear.
    subject: "{ticket}"
    args: *message
    sensitive: [text]
    effect: {changes_system: false}
    approver: SUPPORT
