tests:
  - name: reading an order needs nobody
    kind: get_order
    args: {order: W1}
    expect: {mode: allow}

  - name: support may refund exactly 100
    kind: refund
    args: {ticket: T1, order: W1, amount: 100.00}
    facts: &usual
      ticket: {customer: C1}
      order: {customer: C1, total: 900.00, currency: USD}
    expect: {mode: act_with_approval, approver: SUPPORT, because: [], title: Refund 100 USD on order W1}

  - name: one cent more needs a team lead
    kind: refund
    args: {ticket: T1, order: W1, amount: 100.01}
    facts: *usual
    expect: {mode: act_with_approval, approver: TEAM_LEAD, because: OVER_SUPPORT_LIMIT}

  - name: a team lead may refund exactly 500
    kind: refund
    args: {ticket: T1, order: W1, amount: 500.00}
    facts: *usual
    expect: {mode: act_with_approval, approver: TEAM_LEAD}

  - name: one cent more needs the head of support, and nobody else
    kind: refund
    args: {ticket: T1, order: W1, amount: 500.01}
    facts: *usual
    expect: {mode: act_with_approval, approver: HEAD_OF_SUPPORT}

  - name: two refunds in one bundle count by their sum
    actions:
      - {kind: refund, args: {ticket: T1, order: W1, amount: 60}, facts: *usual}
      - {kind: refund, args: {ticket: T1, order: W2, amount: 60}, facts: *usual}
    expect: {mode: act_with_approval, approver: TEAM_LEAD, because: OVER_SUPPORT_LIMIT}

  - name: the sixth refund of 100 for one customer in a week goes to the head of support
    earlier:
      - {kind: refund, args: {ticket: T1, order: W1, amount: 100}, facts: *usual, times: 5, ago: 6d}
    kind: refund
    args: {ticket: T2, order: W2, amount: 100}
    facts: *usual
    expect: {mode: act_with_approval, approver: HEAD_OF_SUPPORT, because: MUCH_FOR_ONE_CUSTOMER}

  - name: another currency goes to the top
    kind: refund
    args: {ticket: T1, order: W1, amount: 20}
    facts:
      ticket: {customer: C1}
      order: {customer: C1, total: 900, currency: KWD}
    expect: {mode: act_with_approval, approver: HEAD_OF_SUPPORT, because: UNLISTED_CURRENCY}

  - name: a refund cannot be larger than its order
    kind: refund
    args: {ticket: T1, order: W1, amount: 900.01}
    facts: *usual
    expect: {mode: deny, because: MORE_THAN_WAS_PAID}

  - name: nor can two refunds of it in one bundle
    actions:
      - {kind: refund, args: {ticket: T1, order: W1, amount: 450}, facts: *usual}
      - {kind: refund, args: {ticket: T1, order: W1, amount: 450.01}, facts: *usual}
    expect: {mode: deny, because: MORE_THAN_WAS_PAID}

  - name: another customer's order is denied
    kind: refund
    args: {ticket: T1, order: W1, amount: 9.95}
    facts: &foreign
      ticket: {customer: C1}
      order: {customer: C2, total: 900.00, currency: USD}
    expect: {mode: deny, because: NOT_THE_CUSTOMERS_ORDER}

  - name: and so is a replacement for it
    actions:
      - {kind: send_replacement, args: {ticket: T1, order: W1, item: lamp}, facts: *foreign}
      - {kind: create_return_label, args: {ticket: T1, order: W1, item: lamp}, facts: *foreign}
    expect: {mode: deny, because: NOT_THE_CUSTOMERS_ORDER}

  - name: a replacement, its label, the reply and the note take one approval
    actions:
      - {kind: send_replacement, args: {ticket: T1, order: W1, item: lamp}, facts: *usual}
      - {kind: create_return_label, args: {ticket: T1, order: W1, item: lamp}, facts: *usual}
      - {kind: reply_to_customer, args: {ticket: T1, text: A new lamp is on its way.}}
      - {kind: add_ticket_note, args: {ticket: T1, text: Replaced the lamp.}}
    expect: {mode: act_with_approval, approver: SUPPORT, because: []}

  - name: a replacement without a label needs a team lead
    kind: send_replacement
    args: {ticket: T1, order: W1, item: lamp}
    facts: *usual
    expect: {mode: act_with_approval, approver: TEAM_LEAD, because: NOTHING_COMES_BACK}

  - name: a note alone runs at once
    kind: add_ticket_note
    args: {ticket: T1, text: Waiting for a photo.}
    expect: {mode: act_and_report, approver: SUPPORT}

  - name: an unclear ticket goes to a person
    kind: hand_over_ticket
    args: {ticket: T1, text: The customer names two orders.}
    expect: {mode: recommend, approver: SUPPORT}
