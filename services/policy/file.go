package policy

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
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
}

// start fails on a broken file unless the log already has a policy to stay in force.
func (f *file) start(ctx context.Context) error {
	src, err := os.ReadFile(f.Config.Policy)
	if err != nil {
		return fmt.Errorf("reading the policy: %w", err)
	}
	if _, err := f.activation(src); err != nil && f.Bus.Control().Policy == nil {
		return err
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
		case c.Policy == nil || c.Policy.Digest != activated.Digest || c.Broken != nil:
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
	activated.Digest = action.SumJSON(activated)
	_, err = host.Compile(activated)
	return activated, err
}
