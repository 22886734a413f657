package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/paraph/paraph/internal/demo"
	"github.com/paraph/paraph/internal/demo/erp"
	"github.com/paraph/paraph/pkg/app"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/web"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/oversight"
)

type demoCmd struct {
	output
	Dir           string `help:"Keep the demo's files in this new folder. The default is a temporary one." placeholder:"DIR"`
	Listen        string `help:"The address of the API and the web inbox. The default is 127.0.0.1:8480, or a free port if that is taken." placeholder:"ADDRESS"`
	MetricsListen string `help:"The address of /metrics. The default is 127.0.0.1:8481, or a free port." placeholder:"ADDRESS"`
	Month         bool   `help:"Add a simulated month of careful and careless approvers, for the oversight page."`
}

// A demoGuide is what the demo prints once it runs.
type demoGuide struct {
	URL        string `json:"url"`
	MetricsURL string `json:"metrics_url"`
	Dir        string `json:"dir"`
	// Keys and SignIn are by caller, and Proposals by order.
	SignIn    map[string]string         `json:"sign_in"`
	Keys      map[string]string         `json:"keys"`
	Proposals map[string]*wire.Proposal `json:"proposals"`
}

func (cmd *demoCmd) Run(c *console) error {
	d, err := demo.Start(c.ctx, demo.Options{
		Dir: cmd.Dir, Listen: orIfFree(cmd.Listen, "127.0.0.1:8480"), MetricsListen: orIfFree(cmd.MetricsListen, "127.0.0.1:8481"),
		App: app.Options{Log: slog.New(slog.NewTextHandler(c.err, &slog.HandlerOptions{Level: slog.LevelWarn}))},
	})
	if err != nil {
		return err
	}
	defer d.Close()
	guide, err := cmd.fill(c.ctx, d)
	if err != nil {
		return err
	}
	if err := cmd.print(c, guide, guide.write); err != nil {
		return err
	}
	if !cmd.JSON {
		d.ERP.Watch(func(w erp.Write) { say(c.out, "ERP stand-in: %s %s %s", w.Method, w.URI, w.Body) })
	}
	return d.Wait(c.ctx)
}

var demoPeople = []string{demo.Clerk, demo.CreditManager, demo.HeadOfFinance, demo.Admin}

// fill gives the running demo its proposals and its sign-in links.
func (cmd *demoCmd) fill(ctx context.Context, d *demo.Demo) (g demoGuide, err error) {
	g = demoGuide{URL: d.URL, MetricsURL: d.MetricsURL, Dir: d.Dir, Keys: d.CallerKeys, SignIn: map[string]string{}}
	if cmd.Month {
		if err := oversight.SimulateMonth(ctx, d.Bus); err != nil {
			return g, err
		}
	}
	for _, id := range demoPeople {
		if g.SignIn[id], err = web.SignInLink(ctx, d.Host, id, 7*24*time.Hour); err != nil {
			return g, err
		}
	}
	g.Proposals, err = d.Announce(ctx)
	return g, err
}

// orIfFree returns the chosen address, or else the usual one if it can be bound.
func orIfFree(chosen, usual string) string {
	if chosen != "" {
		return chosen
	}
	probe, err := net.Listen("tcp", usual)
	if err != nil {
		return demo.FreePort
	}
	probe.Close()
	return usual
}

func (g demoGuide) write(w io.Writer) {
	say(w, "Paraph is running at %s, in front of a stand-in for an ERP. Its orders are made up.", g.URL)
	var orders [][]string
	for _, number := range slices.Sorted(maps.Keys(g.Proposals)) {
		p := g.Proposals[number]
		state := "ran alone; a clerk can undo it"
		if p.Status != lifecycle.StatusExecuted {
			state = fmt.Sprint("waits for ", p.Roles[0])
		}
		orders = append(orders, []string{p.Title, fmt.Sprintf("%13s", p.Amounts[0]), string(p.Mode), state})
	}
	section(w, "The ERP reported five blocked orders, and triage proposed:", orders)

	var links [][]string
	exports := [][]string{{"export PARAPH_URL=" + g.URL}}
	for _, id := range demoPeople {
		links, exports = append(links, []string{id, g.SignIn[id]}), append(exports, []string{demo.Variable(id) + "=" + g.Keys[id]})
	}
	section(w, "Open the inbox in a browser as one of these people. The admin sees the oversight page.", links)
	section(w, "Or, in another terminal, set the address and each person's key:", exports)

	step := func(who, command string) []string {
		return []string{fmt.Sprintf("PARAPH_KEY=$%s %s %s", who, os.Args[0], command)}
	}
	id := func(order string) string { return string(g.Proposals[order].ID) }
	section(w, "Then approve 4711, reject 4712, undo 4715, and see what the log and the report make of it:", [][]string{
		step("CREDIT_MANAGER", "inbox"),
		step("CREDIT_MANAGER", "approve "+id("4711")),
		step("HEAD_OF_FINANCE", "reject "+id("4712")+" --reason RISK_TOO_HIGH"),
		step("CLERK", "undo "+id("4715")+" --reason WRONG_CLERK"),
		step("ADMIN", "report"),
		step("ADMIN", "audit export"),
	})
	say(w, "")
	say(w, "The policy is %s; a change takes effect when you save it.", filepath.Join(g.Dir, "policy.yaml"))
	say(w, "Writes to the ERP appear below. Ctrl-C ends the demo.")
}
