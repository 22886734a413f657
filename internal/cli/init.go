package cli

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/keys"
)

var (
	//go:embed starter/paraph.yaml
	starterConfig string
	//go:embed starter/policy.yaml
	starterPolicy string
)

const starterTargets = `  shop: {http: {url: "http://127.0.0.1:9000"}} # point this at your own system`

type initCmd struct {
	Dir string `arg:"" optional:"" default:"." help:"The folder to write to."`
}

func (i *initCmd) Run(c *console) error {
	admin, agent := identity.NewKey(), identity.NewKey()
	var config strings.Builder
	fields := struct{ AdminHash, AgentHash, Targets string }{identity.Hash(admin).String(), identity.Hash(agent).String(), starterTargets}
	if err := template.Must(template.New("").Parse(starterConfig)).Execute(&config, fields); err != nil {
		return err
	}
	err := writeNew(i.Dir, [][2]string{
		{"paraph.yaml", config.String()}, {"policy.yaml", starterPolicy}, {"admin.key", admin + "\n"}, {"agent.key", agent + "\n"},
	})
	if err == nil {
		err = (&keys.Store{Dir: filepath.Join(i.Dir, "data", "keys")}).Ensure()
	}
	if err != nil {
		return err
	}
	say(c.out, "Wrote paraph.yaml, policy.yaml and two keys to %s. Give agent.key to the agent, and keep admin.key from it.", i.Dir)
	fmt.Fprint(c.out, `
In that folder:
  paraph serve
and in another terminal:
  PARAPH_KEY=$(cat agent.key) paraph propose draft_reply '{"to": "ada@example.com", "text": "Your refund is on its way."}'
  PARAPH_KEY=$(cat admin.key) paraph inbox
`)
	return nil
}

// writeNew writes files that only their owner can read. It writes none if any exists.
func writeNew(dir string, files [][2]string) error {
	for _, file := range files {
		if _, err := os.Lstat(filepath.Join(dir, file[0])); err == nil {
			return fmt.Errorf("%s exists, so nothing was written", filepath.Join(dir, file[0]))
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, file := range files {
		if err := os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o600); err != nil {
			return err
		}
	}
	return nil
}
