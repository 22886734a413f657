// Package demo runs examples/blocked-orders: the real services, with a stand-in for the ERP.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/paraph/paraph/examples"
	"github.com/paraph/paraph/internal/demo/erp"
	"github.com/paraph/paraph/pkg/app"
	"github.com/paraph/paraph/pkg/client"
	"github.com/paraph/paraph/pkg/identity"
)

// The callers in the example's paraph.yaml.
const (
	Clerk         = "clerk"
	CreditManager = "credit-manager"
	HeadOfFinance = "head-of-finance"
	// Admin is an auditor, overseer and operator.
	Admin  = "admin"
	Agent  = "order-agent"
	Source = "event-mesh"
)

// Variable returns a caller's id as it is written in the name of a variable.
func Variable(id string) string { return strings.ToUpper(strings.ReplaceAll(id, "-", "_")) }

// FreePort is a listen address on which the system chooses the port.
const FreePort = "127.0.0.1:0"

// Options say how to run. The zero value uses a temporary folder and free ports.
type Options struct {
	// Dir must be empty or absent, and is kept.
	Dir                   string
	Listen, MetricsListen string
	// Edit changes the text of each of the example's files before it is written.
	Edit func(name, text string) string
	App  app.Options
}

// A Demo is the example's folder, its ERP stand-in and, after Start, its server.
type Demo struct {
	*app.App
	Dir    string
	ERP    *erp.System
	ERPURL string
	// CallerKeys has each caller's fresh key.
	CallerKeys map[string]string

	options Options
	standIn *http.Server
}

// Start runs the example. Its ERP has five blocked orders, of which Paraph hears when Announce is called.
func Start(ctx context.Context, options Options) (*Demo, error) {
	d, err := Prepare(options)
	if err != nil {
		return nil, err
	}
	if err := d.Restart(ctx); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Prepare starts the ERP stand-in and writes the example's files, but starts no server.
func Prepare(options Options) (*Demo, error) {
	d := &Demo{ERP: erp.New(erp.BlockedOrders()...), CallerKeys: map[string]string{}, options: options}
	listener, err := net.Listen("tcp", FreePort)
	if err != nil {
		return nil, err
	}
	d.ERPURL, d.standIn = "http://"+listener.Addr().String(), &http.Server{Handler: d.ERP, ReadHeaderTimeout: 5 * time.Second}
	go d.standIn.Serve(listener) //nolint:errcheck // It ends with Close.
	if d.Dir, err = makeDir(options.Dir); err == nil {
		err = d.write()
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func makeDir(dir string) (string, error) {
	if dir == "" {
		return os.MkdirTemp("", "paraph-demo-")
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty: the demo starts afresh each time, so give it a new folder", dir)
	}
	dir, err := filepath.Abs(dir)
	return dir, errors.Join(err, os.MkdirAll(dir, 0o700))
}

func (d *Demo) write() error {
	variables := []string{
		"${LISTEN}", cmp.Or(d.options.Listen, FreePort), "${METRICS_LISTEN}", cmp.Or(d.options.MetricsListen, FreePort),
		"${ERP_URL}", d.ERPURL, "${ERP_READ_PASSWORD}", d.ERP.Passwords[erp.Reader], "${ERP_WRITE_PASSWORD}", d.ERP.Passwords[erp.Writer],
	}
	files := map[string]string{}
	for _, id := range []string{Clerk, CreditManager, HeadOfFinance, Admin, Agent, Source} {
		key := identity.NewKey()
		d.CallerKeys[id], files[id+".key"] = key, key+"\n"
		variables = append(variables, "${"+Variable(id)+"_KEY}", key, "${"+Variable(id)+"_KEY_SHA256}", identity.Hash(key).String())
	}
	paths, _ := fs.Glob(examples.BlockedOrders, "*/*")
	for _, path := range paths {
		src, err := examples.BlockedOrders.ReadFile(path)
		if err != nil {
			return err
		}
		name, text := filepath.Base(path), string(src)
		if d.options.Edit != nil {
			text = d.options.Edit(name, text)
		}
		files[name] = strings.NewReplacer(variables...).Replace(text)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(d.Dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// ConfigFile returns the path of paraph.yaml.
func (d *Demo) ConfigFile() string { return filepath.Join(d.Dir, "paraph.yaml") }

// Restart stops the server if it runs, and starts it on the same data.
func (d *Demo) Restart(ctx context.Context) (err error) {
	if d.App != nil {
		d.App.Close()
	}
	d.App, err = app.Start(ctx, d.ConfigFile(), d.options.App)
	return err
}

// Client returns a client with a caller's key.
func (d *Demo) Client(id string) *client.Client { return client.New(d.URL, d.CallerKeys[id]) }

// Close stops everything, and removes the folder if it is temporary.
func (d *Demo) Close() {
	if d.App != nil {
		d.App.Close()
	}
	d.standIn.Close()
	if d.options.Dir == "" {
		os.RemoveAll(d.Dir)
	}
}
