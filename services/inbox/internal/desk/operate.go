package desk

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

// operate runs an operator's command.
func (d *Desk) operate(ctx context.Context, caller *identity.Caller, attempt string, command func(*lifecycle.Tx) error) error {
	err := api.Admit(caller, identity.Person, lifecycle.Operator)
	if err == nil {
		err = d.Bus.Do(ctx, lifecycle.ByInbox, command)
	}
	return d.refused(ctx, caller, attempt, "", err)
}

func checkReason(reason string) error {
	if strings.TrimSpace(reason) == "" || len(reason) > maxComment {
		return problem.New(problem.ReasonRequired, "Give a reason, of at most %d bytes.", maxComment)
	}
	return nil
}

// Stop throws the stop switch. Once it returns, no call in the scope starts and no proposal is taken.
func (d *Desk) Stop(ctx context.Context, caller *identity.Caller, s wire.Switch) (*wire.Stops, error) {
	answer := &wire.Stops{}
	err := d.operate(ctx, caller, "stop", func(tx *lifecycle.Tx) error {
		if err := cmp.Or(checkReason(s.Reason), d.checkScope(tx.Control(), s.Scope)); err != nil {
			return err
		}
		answer.Started = nil
		for _, p := range tx.Stop(s.Scope, caller.Person(), s.Reason) {
			answer.Started = append(answer.Started, wire.Summary(p, d.Config.PublicURL))
		}
		answer.Stops = tx.Control().Stops
		return nil
	})
	return answer, err
}

// checkScope refuses a misspelt name, with which an operator would think something stopped that is not.
func (d *Desk) checkScope(c *lifecycle.Control, scope lifecycle.Scope) error {
	if scope.Agent != "" && d.Config.Callers.Lookup(identity.Agent, scope.Agent) == nil {
		return problem.New(problem.Invalid, "There is no agent %.80q, so nothing was stopped.", scope.Agent)
	}
	if scope.Kind == "" && scope.Target == "" {
		return nil
	}
	policy, err := d.PolicyOf(c)
	if err != nil {
		return err
	}
	if _, ok := policy.Kind(scope.Kind); scope.Kind != "" && !ok {
		return problem.New(problem.Invalid, "The policy has no kind %.80q, so nothing was stopped.", scope.Kind)
	}
	if _, ok := c.Policy.Targets[scope.Target]; scope.Target != "" && !ok {
		return problem.New(problem.Invalid, "There is no target %.80q, so nothing was stopped.", scope.Target)
	}
	return nil
}

// Resume lifts the stop with exactly this scope, and returns those that remain.
func (d *Desk) Resume(ctx context.Context, caller *identity.Caller, scope lifecycle.Scope) (*wire.Stops, error) {
	answer := &wire.Stops{}
	err := d.operate(ctx, caller, "resume", func(tx *lifecycle.Tx) error {
		err := tx.Resume(scope, caller.Person())
		answer.Stops = tx.Control().Stops
		return err
	})
	return answer, err
}

// RevokeKey voids the unused approvals of a key, which go back to the inbox.
func (d *Desk) RevokeKey(ctx context.Context, caller *identity.Caller, id, reason string) error {
	return d.operate(ctx, caller, "revoke_key", func(tx *lifecycle.Tx) error {
		if err := checkReason(reason); err != nil {
			return err
		}
		return tx.RevokeKey(id, caller.Person(), reason)
	})
}

// TokenKeys lists the keys that sign, or once signed, tokens.
func (d *Desk) TokenKeys() *wire.Keys {
	c, keys := d.Bus.Control(), &wire.Keys{}
	for id, key := range c.Keys {
		keys.Items = append(keys.Items, wire.Key{ID: id, Signs: key.Signs, Added: key.At, Revoked: c.Revoked[id]})
	}
	slices.SortFunc(keys.Items, func(a, b wire.Key) int { return cmp.Or(a.Added.Compare(b.Added), cmp.Compare(a.ID, b.ID)) })
	return keys
}
