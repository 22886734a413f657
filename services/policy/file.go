package policy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/visible"
	"github.com/paraph/paraph/pkg/yamlfile"
)

const (
	reloadInterval = 500 * time.Millisecond
	// maxPolicy keeps the policy within one event.
	maxPolicy = 1536 << 10
)

// file keeps the policy in force in step with the policy file. It acts only when its own file changes, so replicas
// whose files differ during a roll-out do not take turns.
type file struct {
	*host.Host
	// applied is the text last acted on, and seen the text at the last look.
	applied, seen []byte
	// own holds the digest of each policy that this process has read from its file.
	own sync.Map
	// vouched is the last policy in force that was found among them.
	vouched atomic.Pointer[lifecycle.PolicyActivated]
}

func digestOf(activated *lifecycle.PolicyActivated) action.Digest {
	return action.SumJSON(&lifecycle.PolicyActivated{Name: activated.Name, Source: activated.Source, Targets: activated.Targets})
}

// vouch fails for a policy that only the bus vouches for. Signing under one would let whoever can write to the bus
// make any action automatic.
func (f *file) vouch(activated *lifecycle.PolicyActivated) error {
	if f.vouched.Load() == activated {
		return nil
	}
	if _, own := f.own.Load(digestOf(activated)); !own {
		return errors.New("the policy in force is not this process's policy file, so it approves nothing automatically")
	}
	f.vouched.Store(activated)
	return nil
}

// start fails on a broken file unless the log already has a policy to stay in force.
func (f *file) start(ctx context.Context) error {
	src, err := os.ReadFile(f.Config.Policy)
	if err != nil {
		return fmt.Errorf("reading the policy: %w", err)
	}
	if _, err := f.activation(src); err != nil {
		inForce := f.Bus.Control().Policy
		if inForce == nil {
			return err
		}
		f.own.Store(digestOf(inForce), true)
	}
	return f.apply(ctx, src)
}

// reload acts on a change once two looks agree, so that it does not read a file that is half written.
func (f *file) reload(ctx context.Context) error {
	src, err := os.ReadFile(f.Config.Policy)
	if err != nil {
		return err
	}
	settled := bytes.Equal(src, f.seen)
	if f.seen = src; !settled || bytes.Equal(src, f.applied) {
		return nil
	}
	return f.apply(ctx, src)
}

func (f *file) apply(ctx context.Context, src []byte) error {
	activated, broken := f.activation(src)
	err := f.Bus.Do(ctx, lifecycle.ByPolicy, func(tx *lifecycle.Tx) error {
		switch c := tx.Control(); {
		case broken != nil:
			if digest := action.Sum(src); c.Broken == nil || c.Broken.Digest != digest {
				tx.Emit("", &lifecycle.PolicyRefused{Digest: digest, Detail: visible.Cut(broken.Error(), 4000)})
			}
		case c.Policy == nil || digestOf(c.Policy) != activated.Digest || c.Broken != nil:
			tx.Emit("", activated)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if f.applied = src; broken != nil {
		f.Log.Error("the policy file is broken, so the last good policy stays in force", "error", broken)
	} else {
		f.Log.Info("policy in force", "digest", activated.Digest)
	}
	return nil
}

// activation returns the event that would put a policy text in force, or says what is wrong with it.
func (f *file) activation(src []byte) (*lifecycle.PolicyActivated, error) {
	name := filepath.Base(f.Config.Policy)
	text, err := yamlfile.Text(name, src)
	if err != nil {
		return nil, err
	}
	if len(text) > maxPolicy {
		return nil, fmt.Errorf("%s is larger than %d KiB", name, maxPolicy>>10)
	}
	activated := &lifecycle.PolicyActivated{Name: name, Source: text, Targets: map[string]lifecycle.TargetInfo{}}
	for name, info := range f.Config.TargetInfo() {
		activated.Targets[name] = lifecycle.TargetInfo{Type: string(info.Type), Fingerprint: info.Fingerprint}
	}
	if _, err := host.Compile(activated); err != nil {
		return nil, err
	}
	activated.Digest = digestOf(activated)
	f.own.Store(activated.Digest, true)
	return activated, nil
}
