package metrics

import "github.com/prometheus/client_golang/prometheus"

// A family is one metric name.
type family struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func define(kind prometheus.ValueType, name, help string, labels ...string) *family {
	return &family{prometheus.NewDesc("paraph_"+name, help, labels, nil), kind}
}

const (
	counter   = prometheus.CounterValue
	gauge     = prometheus.GaugeValue
	histogram = prometheus.UntypedValue
)

// Counters are totals of the whole log, so a restart leaves them where they were.
var (
	decisions = define(counter, "decisions_total",
		"People's decisions, without undos, drills and second reviews.", "kind", "role", "outcome", "edited", "channel")
	timeToDecide = define(histogram, "time_to_decide_seconds", "Time from asking to the decision.", "kind", "role")
	review       = define(histogram, "review_seconds",
		"Time from first opening the item to the decision. Absent where it was not opened or the channel cannot tell.", "kind", "role")
	unopened = define(counter, "unopened_decisions_total",
		"Decisions on items that the person never opened, in channels that can tell.", "kind", "role")
	overrides = define(counter, "overrides_total", "Edits, rejections and returns.", "kind", "role", "outcome", "reason")
	undos     = define(counter, "undos_total", "Actions that a person undid.", "kind", "role", "reason")
	expiries  = define(counter, "expiries_total", "Proposals that nobody answered in time.", "kind", "role")
	automatic = define(counter, "automatic_actions_total", "Proposals that policy let act and report.", "kind")
	drills    = define(counter, "drills_total", "Drills that were caught or missed.", "kind", "role", "result")
	seconds   = define(counter, "second_reviews_total",
		"Second reviews that agreed or disagreed with the first verdict.", "kind", "first", "result")

	approverDecisions = define(counter, "approver_decisions_total", "One approver's decisions.", "approver", "kind", "outcome", "edited")

	refusals = define(counter, "executor_refusals_total", "Approvals that the executor refused just before the call.", "code")
	attempts = define(counter, "refused_attempts_total", "Requests that were refused and changed nothing.", "code")
)

// ratios are the gauges over the window, for one set of labels.
type ratios struct {
	approval, unchanged, perDay, wait, review *family
}

func defineRatios(prefix string, labels ...string) ratios {
	return ratios{
		define(gauge, prefix+"approval_ratio", "Yes ÷ decisions, over the window.", labels...),
		define(gauge, prefix+"unchanged_approval_ratio", "Yes without an edit ÷ decisions, over the window.", labels...),
		define(gauge, prefix+"decisions_per_day", "Decisions on each day that had any, over the window.", labels...),
		define(gauge, prefix+"median_time_to_decide_seconds", "Estimated median time to decide, over the window.", labels...),
		define(gauge, prefix+"median_review_seconds", "Estimated median time with the item open, over the window.", labels...),
	}
}

var (
	kindRatios     = defineRatios("", "kind")
	roleRatios     = defineRatios("role_", "role")
	approverRatios = defineRatios("approver_", "approver", "kind")
)

// Gauges of how things stand now.
var (
	flagged = define(gauge, "approver_flagged",
		"1 if the detector flags the approver on this kind, 0 if not. Absent with too little data.", "approver", "kind")
	signals = define(gauge, "approver_signal", "1 for each finding or hint of the detector.", "approver", "kind", "signal")
	flags   = define(gauge, "flagged_approvers", "Approvers whom the detector flags on this kind.", "kind")
	omitted = define(gauge, "approvers_omitted", "Pairs of approver and kind left out of the metrics to bound their number.")

	backlog    = define(gauge, "backlog", "Proposals that wait for a person.", "kind", "role")
	oldestWait = define(gauge, "oldest_wait_seconds", "The longest of those waits.", "kind", "role")
	open       = define(gauge, "open_proposals", "Open proposals. Those with status unknown may or may not have run.", "status")
	unmoved    = define(gauge, "oldest_unmoved_seconds", "The longest time since an open proposal's last event.", "status")
	stops      = define(gauge, "stops", "Stops in force, on everything or on a part.", "scope")
	broken     = define(gauge, "policy_broken", "1 while the policy file cannot be put in force and an older policy applies.")

	leading = define(gauge, "oversight_leader", "1 in the one process that exports the figures, 0 in its replicas.")
	readOK  = define(gauge, "oversight_readable", "0 if this scrape could not read the history index, and so lacks the figures from it.")
)
