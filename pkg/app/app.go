// Package app wires a Paraph process: the store, the bus, the listeners and the chosen services.
package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/broker"
	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/keys"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/signin"
)

// Options say how to run. The zero value runs every service on the real clock.
type Options struct {
	// Only lists the services to run.
	Only  []lifecycle.Service
	Log   *slog.Logger
	Clock func() time.Time
	// Profile serves Go's profiler on the metrics address.
	Profile bool
}

// An App is a running process.
type App struct {
	*host.Host
	MetricsURL string
	// Embedded is nil on an outside cluster.
	Embedded *broker.Embedded

	services []lifecycle.Service
	failed   chan error
	// closers are called last to first.
	closers []func()
	closing sync.Once
}

// Start reads a config file and runs its services. It returns once they take requests. ctx bounds only the start.
func Start(ctx context.Context, configFile string, options Options) (*App, error) {
	services := lifecycle.Services
	if len(options.Only) > 0 {
		services = options.Only
	}
	for _, s := range services {
		if !slices.Contains(lifecycle.Services, s) {
			return nil, fmt.Errorf("there is no service %q: the services are %v", s, lifecycle.Services)
		}
	}
	c, err := config.Load(configFile, services...)
	if err != nil {
		return nil, err
	}
	log := slog.New(traced{cmp.Or(options.Log, slog.Default()).Handler()})
	a := &App{services: services, failed: make(chan error, 1)}
	a.Host = &host.Host{Config: c, Log: log, Keys: &keys.Store{Dir: c.Keys}, Metrics: prometheus.NewRegistry()}
	a.API = api.NewRouter(c.Callers, log, a.Refused)
	if err := a.start(ctx, options); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *App) start(ctx context.Context, options Options) error {
	conn, err := a.connect(ctx)
	if err != nil {
		return err
	}
	listeners, err := a.listen(options.Profile)
	if err != nil {
		return err
	}
	if err := a.openBus(ctx, conn, options.Clock); err != nil {
		return err
	}
	if err := a.openHistory(); err != nil {
		return err
	}
	a.registerHealth()
	signin.AcceptJWTs(a.Host, slices.Contains(a.services, lifecycle.ByInbox))
	a.Trailing, a.Loops = a.group(), a.group()
	var beginClosing context.CancelFunc
	a.Closing, beginClosing = context.WithCancel(context.Background())
	a.onClose(beginClosing)
	if err := a.startServices(ctx); err != nil {
		return err
	}
	a.serve(listeners, beginClosing)
	return nil
}

func (a *App) openHistory() (err error) {
	if !slices.ContainsFunc(a.services, a.readsHistory) {
		return nil
	}
	if a.History, err = history.Open(filepath.Join(a.Config.Data, "index"), a.Bus, a.Log); err != nil {
		return err
	}
	a.onClose(func() { _ = a.History.Close() }) // the index can be rebuilt
	a.group().Go("history", a.History.Run)
	return nil
}

func (a *App) readsHistory(s lifecycle.Service) bool {
	if s != lifecycle.ByExecutor {
		return s != lifecycle.ByPolicy && s != lifecycle.ByTriage
	}
	for _, t := range a.Config.Targets {
		if t.Worker != nil {
			return true
		}
	}
	return false
}

// group returns a new group of loops, which stops before everything that was started earlier.
func (a *App) group() *host.Group {
	g := host.NewGroup(func(err error) {
		select {
		case a.failed <- err:
		default:
		}
	})
	a.onClose(g.Stop)
	return g
}

func (a *App) onClose(closer func()) { a.closers = append(a.closers, closer) }

// Wait returns when ctx ends, or with the error of a loop that failed. The caller then calls Close.
func (a *App) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case err := <-a.failed:
		return err
	}
}

// Close shuts down in order: requests drain, calls under way end and are recorded, the audit log catches up, and the
// store stops.
func (a *App) Close() {
	a.closing.Do(func() {
		for _, closer := range slices.Backward(a.closers) {
			closer()
		}
	})
}
