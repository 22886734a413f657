# The owner's table. Paraph takes up a change to this file without a restart.
roles:
  APPROVER: {}
reasons:
  reject: [DATA_WRONG, WRONG_ACTION, OTHER]
  undo: [NOT_NEEDED, OTHER]
actions:
  draft_reply:
    title: Reply to {to}
    effect: {changes_system: false, leaves_company: true}
    approver: APPROVER
