// Package clustertest runs three nats-servers inside a test, from the files that paraph cluster init writes, and
// Paraph's services apart on them.
package clustertest

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/paraph/paraph/internal/cluster"
	"github.com/paraph/paraph/pkg/app"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/broker"
	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// All is the folder of a process that runs every service.
const All = "all"

// A Cluster is three running servers. It has a folder for the admin, for each service, and for All.
type Cluster struct {
	// Files has the shared paraph.yaml and policy.yaml, and the target. It runs nothing.
	Files   *apptest.Server
	Servers []*server.Server
	// URL is what the next config gets as nats.url.
	URL string
	// Log is what the next process or connection logs to.
	Log *slog.Logger

	t       testing.TB
	dir     string
	configs atomic.Int64
	offset  atomic.Int64
	running []*apptest.Server
}

// Start runs the servers until the test ends. They have no streams yet. adjust may change each one's options.
func Start(t testing.TB, setup apptest.Setup, adjust ...func(*server.Options)) *Cluster {
	t.Helper()
	c := &Cluster{Files: apptest.Prepare(t, setup), t: t, dir: t.TempDir()}
	c.Log = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	ports := freePorts(t, 6)
	c.URL = fmt.Sprintf("tls://127.0.0.1:%d,tls://127.0.0.1:%d,tls://127.0.0.1:%d", ports[0], ports[1], ports[2])
	plan := &cluster.Plan{Config: c.Config(cluster.AdminFolder), Store: "data", Processes: []cluster.Process{lifecycle.Services}}
	for _, s := range lifecycle.Services {
		plan.Processes = append(plan.Processes, cluster.Process{s})
	}
	for i := range 3 {
		plan.Servers = append(plan.Servers, cluster.Server{Name: fmt.Sprint("nats-", i+1), Host: "127.0.0.1", Port: ports[i], RoutePort: ports[3+i]})
	}
	c.Files.Must(plan.Write(c.dir))
	for _, s := range plan.Servers {
		c.Servers = append(c.Servers, c.serve(c.Folder(s.Name), adjust))
	}
	apptest.Eventually(t, "the servers have a leader", func() bool {
		return slices.ContainsFunc(c.Servers, func(s *server.Server) bool { return len(s.JetStreamClusterPeers()) == len(c.Servers) })
	})
	return c
}

// freePorts returns ports that were free a moment ago. Servers must know each other's before they listen.
func freePorts(t testing.TB, n int) (ports []int) {
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		ports = append(ports, l.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// serve starts a server as if in its folder, since one process has only one working directory.
func (c *Cluster) serve(dir string, adjust []func(*server.Options)) *server.Server {
	file := filepath.Join(dir, "nats.conf")
	text, err := os.ReadFile(file)
	c.Files.Must(err)
	inFolder := strings.NewReplacer(`_file: "`, `_file: "`+filepath.ToSlash(dir)+"/", `_dir: "`, `_dir: "`+filepath.ToSlash(dir)+"/")
	c.Files.Must(os.WriteFile(file, []byte(inFolder.Replace(string(text))), 0o600))
	options, err := server.ProcessConfigFile(file)
	c.Files.Must(err)
	options.NoSigs, options.NoLog = true, true
	for _, change := range adjust {
		change(options)
	}
	s, err := server.NewServer(options)
	c.Files.Must(err)
	s.Start()
	c.t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	return s
}

// Folder returns the path of one of the cluster's folders.
func (c *Cluster) Folder(name string) string { return filepath.Join(c.dir, name) }

// ConfigFile writes the config of one more process, which has the keys of a folder and an empty data folder.
func (c *Cluster) ConfigFile(folder string) string {
	shared, err := os.ReadFile(c.Files.ConfigFile())
	c.Files.Must(err)
	name := fmt.Sprint(folder, "-", c.configs.Add(1))
	c.Files.Write(name+".yaml", fmt.Sprintf("%skeys: %q\ndata: %s\nnats: {url: %q}\n", shared, c.Folder(folder), name, c.URL))
	return filepath.Join(c.Files.Dir, name+".yaml")
}

// Config returns such a config, loaded.
func (c *Cluster) Config(folder string) *config.Config {
	loaded, err := config.Load(c.ConfigFile(folder))
	c.Files.Must(err)
	return loaded
}

// Connect returns a connection as a folder's user in an account.
func (c *Cluster) Connect(folder, account string) *nats.Conn {
	conn, err := broker.Dial(c.Config(folder), account, c.Log)
	c.Files.Must(err)
	c.t.Cleanup(conn.Close)
	return conn
}

// Admin returns JetStream with every right.
func (c *Cluster) Admin() jetstream.JetStream {
	js, err := jetstream.New(c.Connect(cluster.AdminFolder, broker.Account))
	c.Files.Must(err)
	return js
}

// Provision does what paraph cluster setup does.
func (c *Cluster) Provision() *Cluster {
	c.t.Helper()
	c.Files.Must(cluster.Provision(c.t.Context(), c.Admin(), c.Config(cluster.AdminFolder)))
	return c
}

// Run starts one more process: of one service, or of all if none is given. Stop it with its Stop.
func (c *Cluster) Run(only ...lifecycle.Service) *apptest.Server {
	c.t.Helper()
	folder := All
	if len(only) > 0 {
		folder = cluster.Process(only).Folder()
	}
	s := apptest.Prepare(c.t, apptest.Setup{})
	clock := func() time.Time { return time.Now().Add(time.Duration(c.offset.Load())) }
	var err error
	s.App, err = app.Start(c.t.Context(), c.ConfigFile(folder), app.Options{Only: only, Log: c.Log.With("process", folder), Clock: clock})
	s.Must(err)
	s.Target, c.running = c.Files.Target, append(c.running, s)
	return s
}

// Advance moves every process's clock forward.
func (c *Cluster) Advance(by time.Duration) {
	c.offset.Add(int64(by))
	for _, s := range c.running {
		if s.App != nil {
			s.Bus.ClockJumped()
		}
	}
}
