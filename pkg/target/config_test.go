package target_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/paraph/paraph/pkg/target"
)

func config(t *testing.T, members string) (c target.Config) {
	t.Helper()
	if err := json.Unmarshal([]byte(`{`+members+`}`), &c, json.RejectUnknownMembers(true)); err != nil {
		t.Fatal(err)
	}
	return c
}

const shop = `"http":{"url":"https://shop.test"}`

func TestAMistakeInATargetIsNamedWithoutItsSecrets(t *testing.T) {
	for members, says := range map[string]string{
		``: "exactly one",
		shop + `,"odata":{"url":"https://erp.test"}`:   "exactly one",
		`"http":{"url":"shop.test"}`:                   "http://",
		`"http":{"url":"https://u:hunter2@shop.test"}`: "credentials.basic",
		`"mcp":{}`: "command or url",
		`"mcp":{"command":["x"]},"headers":{"A":"b"}`:          "credentials.env",
		`"worker":{"key_sha256":"hunter2"}`:                    "64 hexadecimal",
		shop + `,"concurrency":-1`:                             "negative",
		shop + `,"headers":{"idempotency-key":"1"}`:            "cannot be configured",
		shop + `,"credentials":{"headers":{"A":"hunter2\nB"}}`: "line break",
		shop + `,"credentials":{"basic":{},"oauth":{}}`:        "at most one",
	} {
		if err := config(t, members).Check(); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", members, err)
		}
	}
}

func TestTheFingerprintFollowsTheDestinationAndNotTheCredentials(t *testing.T) {
	for members, same := range map[string]bool{
		`"http":{"url":"https://shop.test/"},"timeout":"5s"`:            true,
		shop + `,"credentials":{"basic":{"user":"u","password":"new"}}`: true,
		shop + `,"headers":{"sap-client":"200"}`:                        false,
		`"http":{"url":"https://shop.test/v2"}`:                         false,
		`"odata":{"url":"https://shop.test"}`:                           false,
	} {
		if (config(t, members).Info() == config(t, shop).Info()) != same {
			t.Errorf("%s: want same = %v", members, same)
		}
	}
}

func TestACallThatCannotWorkIsRefusedWithThePolicy(t *testing.T) {
	for _, c := range []struct {
		on            target.Type
		members, says string
	}{
		{target.HTTP, `"post":"/a","put":"/a"`, "exactly one"},
		{target.HTTP, `"post":"{url}"`, "start with /"},
		{target.HTTP, `"post":"/a/{ order }"`, "brace"},
		{target.HTTP, `"post":"/a/../b"`, ".. segment"},
		{target.HTTP, `"post":"/a/%{x}"`, "%25"},
		{target.HTTP, `"tool":"x"`, "no tools"},
		{target.HTTP, `"get":"/a","body":{}`, "no body"},
		{target.HTTP, `"post":"/a","lookup":{"get":"/a?key={operation}"}`, "never happened"},
		{target.OData, `"patch":"/S/E('{k})"`, "not closed"},
		{target.OData, `"patch":"/S/E('{k}')","if_match":"*"`, "approver saw"},
		{target.OData, `"post":"/S/E","deduplicates":true`, "remove deduplicates"},
		{target.MCP, `"post":"/a"`, "names a tool"},
		{target.Worker, `"post":"/a"`, "no path"},
	} {
		if err := run(c.members).Check(c.on); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", c.members, err)
		}
	}
}
