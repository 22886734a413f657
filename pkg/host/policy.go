package host

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/target"
)

var errNoPolicy = problem.New(problem.Unavailable, "No policy is in force yet. Start the policy service, then try again.")

type policyCache struct {
	compiling sync.Mutex
	last      atomic.Pointer[compiled]
}

type compiled struct {
	from   *lifecycle.PolicyActivated
	policy *rules.Policy
	err    error
}

// Policy returns the policy in force.
func (h *Host) Policy() (*rules.Policy, error) { return h.PolicyOf(h.Bus.Control()) }

// PolicyOf returns the policy of a control. Each process compiles each version once, from the log.
func (h *Host) PolicyOf(control *lifecycle.Control) (*rules.Policy, error) {
	activated := control.Policy
	if activated == nil {
		return nil, errNoPolicy
	}
	c := h.policies.last.Load()
	if c == nil || c.from != activated {
		h.policies.compiling.Lock()
		defer h.policies.compiling.Unlock()
		if c = h.policies.last.Load(); c == nil || c.from != activated {
			c = &compiled{from: activated}
			if c.policy, c.err = Compile(activated); c.err != nil {
				c.err = errors.Join(problem.New(problem.Unavailable, "This process cannot read the policy in force."), c.err)
			}
			h.policies.last.Store(c)
		}
	}
	return c.policy, c.err
}

// Compile parses a policy as the log records it.
func Compile(activated *lifecycle.PolicyActivated) (*rules.Policy, error) {
	targets := map[string]target.Info{}
	for name, info := range activated.Targets {
		targets[name] = target.Info{Type: target.Type(info.Type), Fingerprint: info.Fingerprint}
	}
	return rules.Parse(activated.Name, []byte(activated.Source), targets)
}

// TargetsOf returns the target of each action that has one.
func TargetsOf(policy *rules.Policy, actions []action.Action) []string {
	var targets []string
	for _, a := range actions {
		if kind, ok := policy.Kind(a.Kind); ok && kind.Run.Target != "" {
			targets = append(targets, kind.Run.Target)
		}
	}
	return targets
}

// Input returns what the policy reads to route a proposal with this content and these facts.
func (h *Host) Input(p *lifecycle.Proposal, content *lifecycle.Content, facts []lifecycle.Fact) rules.Input {
	return rules.Input{
		Environment: h.Config.Environment, Requester: p.Requester, Content: content, Facts: facts,
		Asked: p.NeedsPerson(), Undo: p.Undoes != nil,
	}
}
