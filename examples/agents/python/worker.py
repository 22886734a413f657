"""Carries out approved refunds. PARAPH_KEY is the key of a worker target, never the agent's."""

import paraph


def refund(order, amount_cents):
    return {"order": order, "refunded_cents": amount_cents}


TOOLS = {"refund": refund}

while True:
    work = paraph.call("POST", "/v1/work?wait=25s")
    if work is None:
        continue
    try:
        report = {"outcome": "done", "result": TOOLS[work["kind"]](**work["args"])}
    except Exception as error:
        # "failed" promises that nothing changed, which an arbitrary exception cannot.
        report = {"outcome": "unknown", "error": repr(error)}
    paraph.call("POST", "/v1/work/" + work["operation"], {"attempt": work["attempt"], **report})
