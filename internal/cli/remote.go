package cli

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/client"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/visible"
	"github.com/paraph/paraph/pkg/wire"
)

// output has the flag of every command that prints a result.
type output struct {
	JSON bool `help:"Print JSON, for scripts."`
}

// print writes a value as JSON, or has people write it for people.
func (o output) print(c *console, value any, people func(io.Writer)) error {
	if !o.JSON {
		people(c.out)
		return nil
	}
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "))
	if err == nil {
		_, err = fmt.Fprintln(c.out, visible.JSON(string(text)))
	}
	return err
}

// remote has the flags of every command that calls a server. The key is no flag, since others can read a command line.
type remote struct {
	URL string `help:"Where Paraph listens. The key comes from PARAPH_KEY." env:"PARAPH_URL" default:"http://127.0.0.1:8480"`
	output
}

func (r remote) client() (*client.Client, error) {
	key := os.Getenv("PARAPH_KEY")
	if key == "" {
		return nil, errors.New("set PARAPH_KEY to your key")
	}
	if u, err := url.Parse(r.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("the URL %q must start with http:// or https://", r.URL)
	}
	c := client.New(r.URL, key)
	c.Header.Set(wire.ChannelHeader, string(lifecycle.ViaCLI))
	return c, nil
}

// call makes one request; see client.Client.Call.
func (r remote) call(c *console, method, path string, in, out any) error {
	api, err := r.client()
	if err != nil {
		return err
	}
	return api.Call(c.ctx, method, path, in, out)
}

// table writes aligned rows. Every cell is shown as text, so none can forge a row or a column.
func table(w io.Writer, rows [][]string) {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = visible.Line(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	columns.Flush()
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// say writes one line, with hidden characters spelled out.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, visible.Line(strings.TrimRight(fmt.Sprintf(format, args...), " ")))
}

// read returns the content of a file, or of standard input for "-", up to a limit.
func (c *console) read(file string, limit int64) ([]byte, error) {
	in := c.in
	if file != "-" {
		f, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		in = f
	}
	data, err := io.ReadAll(io.LimitReader(in, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than %d KiB", file, limit>>10)
	}
	return data, err
}
