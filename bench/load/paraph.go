package load

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/paraph/paraph/pkg/identity"
)

// Policy has a schema and a rule, so that routing does real work.
const Policy = `
roles:
  CLERK: {}
  MANAGER: {includes: [CLERK]}
actions:
  refund:
    title: Refund order {order}
    args:
      type: object
      required: [order, amount_cents]
      properties: {order: {type: string}, amount_cents: {type: integer, minimum: 1}}
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: CLERK
    rules:
      - {when: args.amount_cents > 15000, approver: MANAGER, because: LARGE}
    run: {target: shop, post: "/refunds/{order}"}
`

const config = `
listen: %s
metrics_listen: %s
people: [{id: manager, roles: [MANAGER, auditor, overseer], key_sha256: "%s"}]
agents: [{id: agent, may_propose: [refund], rate: 1000000, max_open: 1000000, key_sha256: "%s"}]
targets: {shop: {http: {url: "%s"}}}
`

// The keys of the config.
const (
	AgentKey   = "the-key-of-the-benchmark-agent"
	ManagerKey = "the-key-of-the-benchmark-manager"
)

// A Paraph is one process on default settings, but for the agent's limits.
type Paraph struct {
	System
	URL, metrics string
}

// NewParaph writes the config and the policy into a folder.
func NewParaph(dir string, shop *Shop) (*Paraph, error) {
	listen, metrics := FreeAddress(), FreeAddress()
	p := &Paraph{URL: "http://" + listen, metrics: "http://" + metrics}
	p.System = System{Dir: dir, Lifecycle: p.lifecycle}
	text := fmt.Appendf(nil, config, listen, metrics, identity.Hash(ManagerKey), identity.Hash(AgentKey), shop.URL)
	return p, errors.Join(os.WriteFile(filepath.Join(dir, "paraph.yaml"), text, 0o600), os.WriteFile(filepath.Join(dir, "policy.yaml"), []byte(Policy), 0o600))
}

// Serve starts the binary and waits until it is ready.
func (p *Paraph) Serve(binary string) error {
	path, err := filepath.Abs(binary)
	if err == nil {
		err = p.Start(path, "serve")
	}
	if err != nil {
		return err
	}
	return Await(http.MethodGet, p.metrics+"/readyz", nil)
}

func (p *Paraph) lifecycle(shop *Shop, order string) ([]byte, error) {
	answer, err := Send(http.MethodPost, p.URL+"/v1/proposals", AgentKey, Request(order))
	if err != nil {
		return nil, err
	}
	var seen struct {
		ID, Digest string
		Revision   int
	}
	if err := json.Unmarshal(answer, &seen); err != nil {
		return nil, err
	}
	shop.Approve(order)
	decision := fmt.Appendf(nil, `{"digest":%q,"revision":%d}`, seen.Digest, seen.Revision)
	if _, err := Send(http.MethodPost, p.URL+"/v1/inbox/"+seen.ID+"/approve", ManagerKey, decision); err != nil {
		return nil, err
	}
	return Send(http.MethodGet, p.URL+"/v1/proposals/"+seen.ID+"?wait=30s", AgentKey, nil)
}
