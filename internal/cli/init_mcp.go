package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/shlex"

	"github.com/paraph/paraph/pkg/target"
	"github.com/paraph/paraph/pkg/yamlfile"
)

const (
	draftTarget = "tools"
	afterDraft  = `Then point the agent's MCP client at http://127.0.0.1:8480/mcp with the header
"Authorization: Bearer <agent.key>", or have it run "paraph mcp" with PARAPH_KEY set to that key.
Every tool needs approval until you loosen it in policy.yaml. To see what waits:
  PARAPH_KEY=$(cat admin.key) paraph inbox
`
)

// draft asks the MCP server for its tools, through the very entry that the config will have.
func (i *initCmd) draft(ctx context.Context) (starter, error) {
	entry, err := i.targetEntry()
	if err != nil {
		return starter{}, err
	}
	var configs map[string]target.Config
	if err := yamlfile.DecodeEnv("the target", []byte(entry), &configs); err != nil {
		return starter{}, err
	}
	set, err := target.Open(configs, i.Dir, target.Write)
	if err != nil {
		return starter{}, err
	}
	defer set.Close()
	tools, err := set.Tools(ctx, draftTarget)
	if err != nil {
		return starter{}, err
	}
	policy, err := draftPolicy(tools)
	return starter{targets: entry, policy: policy, next: afterDraft}, err
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (i *initCmd) targetEntry() (string, error) {
	var secrets []string
	for _, name := range i.Secrets {
		if !variableName.MatchString(name) {
			return "", errors.New("--secret takes the name of an environment variable, not its value")
		}
		secrets = append(secrets, fmt.Sprintf(`%q: "${%s}"`, name, name))
	}
	words, err := shlex.Split(i.MCP)
	if err != nil || len(words) == 0 {
		return "", errors.New("--mcp takes a URL, or a command with its quotes closed")
	}
	for n, word := range words {
		words[n] = strconv.Quote(word)
	}
	server, credentials := "command: ["+strings.Join(words, ", ")+"]", "env: {"+strings.Join(secrets, ", ")+"}"
	if address := strings.TrimSpace(i.MCP); strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		if len(i.Secrets) > 1 {
			return "", errors.New("a URL takes one --secret: the variable that holds its bearer token")
		}
		server, credentials = "url: "+strconv.Quote(address), `headers: {Authorization: "Bearer ${`+strings.Join(i.Secrets, "")+`}"}`
	}
	entry := fmt.Sprintf("  %s:\n    mcp: {%s}", draftTarget, server)
	if secrets != nil {
		entry += "\n    credentials: {" + credentials + "}"
	}
	return entry, nil
}
