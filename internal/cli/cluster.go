package cli

import (
	"fmt"
	"io"
	"log/slog"
	"path/filepath"

	"github.com/paraph/paraph/internal/cluster"
	"github.com/paraph/paraph/pkg/broker"
	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/keys"
	"github.com/paraph/paraph/pkg/lifecycle"
)

type clusterCmd struct {
	Init  clusterInitCmd  `cmd:"" help:"Write the config and certificate of each server in nats.url, and a folder of keys for each service. Run again, it keeps the keys."`
	Setup clusterSetupCmd `cmd:"" help:"Create the streams, waiting up to a minute for the servers. Run again, it adds what is missing."`
}

type clusterFolder struct {
	configFlag
	Dir string `arg:"" optional:"" default:"cluster" help:"The cluster's folder."`
}

type clusterInitCmd struct {
	clusterFolder
	Together []lifecycle.Service `help:"Services that share one process, and so one folder." placeholder:"SERVICE"`
	Rotate   []keys.Name         `help:"First replace one of Paraph's own keys: inbox, policy or audit." enum:"inbox,policy,audit" placeholder:"KEY"`
	Store    string              `help:"Where each server keeps its streams; a relative path starts at the server's folder." default:"data" placeholder:"DIR"`
}

func (i *clusterInitCmd) Run(c *console) error {
	cfg, err := config.Load(i.Config)
	if err != nil {
		return err
	}
	plan, err := cluster.NewPlan(cfg, i.Together)
	if err != nil {
		return err
	}
	plan.Store, plan.Rotate = i.Store, i.Rotate
	if err := plan.Write(i.Dir); err != nil {
		return err
	}
	i.explain(c.out, plan)
	return nil
}

func (i *clusterInitCmd) explain(w io.Writer, plan *cluster.Plan) {
	rows := [][]string{{"FOLDER", "GOES TO"}, {filepath.Join(i.Dir, cluster.AdminFolder), "your vault: it has every key"}}
	for _, s := range plan.Servers {
		rows = append(rows, []string{filepath.Join(i.Dir, s.Name), s.Host + ", which runs nats-server -c nats.conf in it"})
	}
	for _, p := range plan.Processes {
		rows = append(rows, []string{filepath.Join(i.Dir, p.Folder()), fmt.Sprint("each process that runs ", p, ", as its keys folder")})
	}
	for _, g := range broker.Guests(plan.Config) {
		rows = append(rows, []string{filepath.Join(i.Dir, cluster.GuestFolder(g)), fmt.Sprintf("the %s %q", g.Kind, g.ID)})
	}
	table(w, rows)
	say(w, "Start or reload the servers, then run: paraph cluster setup %s", i.Dir)
}

type clusterSetupCmd struct{ clusterFolder }

func (s *clusterSetupCmd) Run(c *console) error {
	cfg, err := config.Load(s.Config)
	if err != nil {
		return err
	}
	if _, err := cluster.NewPlan(cfg, nil); err != nil {
		return err
	}
	cfg.Keys = filepath.Join(s.Dir, cluster.AdminFolder)
	if err := cluster.Setup(c.ctx, cfg, slog.New(slog.NewTextHandler(c.err, nil))); err != nil {
		return err
	}
	say(c.out, "The streams are set up, each on %d of the servers.", cfg.NATS.Replicas)
	return nil
}
