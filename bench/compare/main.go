// Compare runs one approval workload on Paraph and on Restate in turn. Both sync to disk before they answer.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/paraph/paraph/bench/load"
)

var (
	paraph  = flag.String("paraph", "bin/paraph", "the paraph binary")
	restate = flag.String("restate", "restate-server", "the restate-server binary, by absolute path or on PATH")
	peer    = flag.String("peer", "peer", "the binary built from ./peer, likewise")
	rounds  = flag.Int("rounds", 3, "how many measurements each median is taken from")
)

const crowd = 256

type starter func(dir string, shop *load.Shop, clients int) (*load.System, error)

func main() {
	flag.Parse()
	// runs[system][0] has the runs with one client, and runs[system][1] those with the crowd.
	var runs [2][2][]load.Figures
	for range *rounds {
		for i, clients := range []int{1, crowd} {
			for system, start := range []starter{startParaph, startRestate} {
				figures, err := measure(start, clients)
				if err != nil {
					log.Fatal(err)
				}
				runs[system][i] = append(runs[system][i], figures)
			}
		}
	}
	fmt.Printf("%-38s %9s %9s %7s\n", "", "Paraph", "Restate", "ahead")
	for i, row := range []struct {
		name    string
		crowded int
		figure  func(load.Figures) float64
	}{
		{"Lifecycles a second, 256 clients", 1, func(f load.Figures) float64 { return f.PerSecond }},
		{"Median latency in ms, 1 client", 0, func(f load.Figures) float64 { return f.MedianMS }},
		{"CPU µs a lifecycle, 256 clients", 1, func(f load.Figures) float64 { return f.CPUMicros }},
		{"Peak resident MiB, 256 clients", 1, func(f load.Figures) float64 { return f.PeakMiB }},
	} {
		var medians [2]float64
		for system := range medians {
			var values []float64
			for _, figures := range runs[system][row.crowded] {
				values = append(values, row.figure(figures))
			}
			medians[system] = load.Median(values)
		}
		ahead := medians[1] / medians[0]
		if i == 0 {
			ahead = 1 / ahead
		}
		fmt.Printf("%-38s %9.1f %9.1f %6.2fx\n", row.name, medians[0], medians[1], ahead)
	}
}

func measure(start starter, clients int) (load.Figures, error) {
	dir, err := os.MkdirTemp("", "compare")
	if err != nil {
		return load.Figures{}, err
	}
	defer os.RemoveAll(dir)
	shop, err := load.NewShop("127.0.0.1:0")
	if err != nil {
		return load.Figures{}, err
	}
	defer shop.Close()
	system, err := start(dir, shop, clients)
	defer system.Kill()
	if err != nil {
		return load.Figures{}, err
	}
	return system.Measure(shop, clients, 5*time.Second)
}

func startParaph(dir string, shop *load.Shop, _ int) (*load.System, error) {
	p, err := load.NewParaph(dir, shop)
	if err == nil {
		err = p.Serve(*paraph)
	}
	return &p.System, err
}

const restateConfig = `
bind-address = %[1]q
advertised-address = "http://%[1]s"
bind-ip = "127.0.0.1"
listen-mode = "tcp"
default-num-partitions = %[4]d
disable-prometheus = true
disable-telemetry = true
log-filter = "warn"
admin = {bind-address = %[2]q, disable-web-ui = true}
ingress = {bind-address = %[3]q}
`

// startRestate uses Restate's best setting for the load: its default 24 partitions for one client, and one for many.
func startRestate(dir string, shop *load.Shop, clients int) (*load.System, error) {
	admin, ingress, service, inbox := load.FreeAddress(), load.FreeAddress(), load.FreeAddress(), load.FreeAddress()
	partitions := 1
	if clients == 1 {
		partitions = 24
	}
	s := &load.System{Dir: dir, Lifecycle: restateLifecycle("http://"+ingress, "http://"+inbox)}
	config := fmt.Appendf(nil, restateConfig, load.FreeAddress(), admin, ingress, partitions)
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, "restate.toml"), config, 0o600),
		s.Start(*restate, "--config-file", "restate.toml", "--no-logo", "--base-dir", filepath.Join(dir, "data")),
		s.Start(*peer, service, inbox, shop.URL),
	)
	if err == nil {
		err = load.Await(http.MethodPost, "http://"+admin+"/deployments", fmt.Appendf(nil, `{"uri":"http://%s"}`, service))
	}
	if err == nil {
		// This answers once every partition has a leader.
		err = load.Await(http.MethodPost, "http://"+admin+"/query", []byte(`{"query":"select id from sys_invocation"}`))
	}
	return s, err
}

func restateLifecycle(ingress, inbox string) load.Lifecycle {
	return func(shop *load.Shop, order string) ([]byte, error) {
		if _, err := load.Send(http.MethodPost, ingress+"/Refund/"+order+"/Run/send", "", load.Request(order)); err != nil {
			return nil, err
		}
		awakeable, err := load.Send(http.MethodGet, inbox+"/"+order, "", nil)
		if err != nil {
			return nil, err
		}
		shop.Approve(order)
		if _, err := load.Send(http.MethodPost, ingress+"/restate/awakeables/"+string(awakeable)+"/resolve", "", []byte("true")); err != nil {
			return nil, err
		}
		return load.Send(http.MethodGet, ingress+"/restate/workflow/Refund/"+order+"/attach", "", nil)
	}
}
