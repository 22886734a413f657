"""Asks for a refund and waits for the outcome. PARAPH_KEY is an agent's key."""

import sys

import paraph

proposal = paraph.propose(
    "ticket-7731", "refund", {"order": "1042", "amount_cents": 995},
    evidence=[{"source": "ticket 7731", "text": "The parcel arrived broken."}],
)
print(proposal["status"], proposal["url"], flush=True)
proposal = paraph.wait(proposal)
print(proposal["status"], proposal.get("result") or proposal.get("decision"))
sys.exit(proposal["status"] != "executed")
