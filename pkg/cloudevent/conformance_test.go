//go:build conformance

package cloudevent_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-yaml"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/cloudevent"
	"github.com/paraph/paraph/pkg/problem"
)

func public(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(os.Getenv("PARAPH_TEST_DATA"), "cloudevents", name))
	if err != nil {
		t.Fatalf("PARAPH_TEST_DATA must name the folder of public files: %v", err)
	}
	return content
}

func compact(data []byte) string {
	if value := jsontext.Value(bytes.Clone(data)); value.Compact() == nil {
		return string(value)
	}
	return string(data)
}

func TestTheJSONFormatsExamplesGiveTheirData(t *testing.T) {
	for number, want := range map[int]string{
		2: `<much wow="xml"/>`, 3: `{"appinfoA":"abc","appinfoB":123,"appinfoC":true}`, 4: `1.5`, 5: `"I'm just a string"`, 6: `{"xyz":123}`,
	} {
		events, _, err := cloudevent.FromHTTP(labelled(structured), public(t, fmt.Sprintf("json-format/example-%d.json", number)))
		if err != nil || compact(events[0].Data()) != want {
			t.Errorf("example %d: %v, %v", number, events, err)
		}
	}
	// These two have placeholder text where base64 belongs.
	for name, label := range map[string]string{"json-format/example-1.json": structured, "json-format/example-7.json": batch} {
		if _, _, err := cloudevent.FromHTTP(labelled(label), public(t, name)); !errors.Is(err, problem.Malformed) || !strings.Contains(err.Error(), "base64") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if events, isEvent, err := cloudevent.FromHTTP(labelled(batch), public(t, "json-format/example-8.json")); len(events) != 0 || !isEvent || err != nil {
		t.Errorf("the empty batch: %v, %v, %v", events, isEvent, err)
	}
}

func TestTheHTTPBindingsScenariosGiveTheirAttributes(t *testing.T) {
	cases := 0
	for _, scenario := range strings.Split(string(public(t, "conformance/http-protocol-binding.feature")), "Scenario Outline:")[1:] {
		blocks := strings.Split(strings.ReplaceAll(scenario, "\n        ", "\n"), `"""`)
		for _, example := range regexp.MustCompile(`\| (application/.*?) *\|`).FindAllStringSubmatch(blocks[4], -1) {
			fill := strings.NewReplacer("<contentType>", example[1]).Replace
			head, body, _ := strings.Cut(strings.TrimSpace(fill(blocks[1])), "\n\n")
			request, err := http.ReadRequest(bufio.NewReader(strings.NewReader(head + "\n\n")))
			if err != nil {
				t.Fatal(err)
			}
			events, _, err := cloudevent.FromHTTP(request.Header, []byte(body))
			if err != nil {
				t.Fatal(err)
			}
			written, _ := events[0].MarshalJSON()
			for _, row := range regexp.MustCompile(`\| *(\w+) \| (.*?) *\|`).FindAllStringSubmatch(fill(blocks[2]), -1) {
				if got, _ := action.Field(written, row[1]); action.Text(got) != row[2] {
					t.Errorf("%s: %s is %s, want %s", example[1], row[1], got, row[2])
				}
			}
			if compact(events[0].Data()) != compact([]byte(blocks[3])) {
				t.Errorf("%s: the data is %s", example[1], events[0].Data())
			}
			cases++
		}
	}
	if cases != 4 {
		t.Errorf("ran %d scenarios, want 4", cases)
	}
}

func TestTheConformanceEventsSurviveBinaryMode(t *testing.T) {
	cases := 0
	for _, name := range []string{"conformance/v1.yaml", "conformance/v1_minimum.yaml"} {
		for decoder := yaml.NewDecoder(bytes.NewReader(public(t, name))); ; cases++ {
			var want struct {
				Attributes struct {
					ID, Type, Source, Time, DataContentType string
					Extensions                              map[string]string `yaml:"Extensions"`
				} `yaml:"ContextAttributes"`
				Data string `yaml:"Data"`
			}
			if err := decoder.Decode(&want); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			a := want.Attributes
			header := headers("ce-specversion", "1.0", "ce-id", a.ID, "ce-type", a.Type, "ce-source", a.Source, "ce-time", a.Time, "Content-Type", a.DataContentType)
			for name, value := range a.Extensions {
				header.Set("ce-"+name, strings.NewReplacer(" ", "%20", `"`, "%22", "\n", "%0A").Replace(value))
			}
			events, _, err := cloudevent.FromHTTP(header, []byte(want.Data))
			if err != nil {
				t.Fatalf("%s: %v", a.ID, err)
			}
			e := events[0]
			if e.ID() != a.ID || e.Source() != a.Source || e.DataContentType() != a.DataContentType || compact(e.Data()) != compact([]byte(want.Data)) ||
				(a.Time != "" && e.Time().Format(time.RFC3339) != a.Time) {
				t.Errorf("%s: %v", a.ID, e)
			}
			for name, value := range a.Extensions {
				if e.Extensions()[name] != value {
					t.Errorf("%s: %s is %q", a.ID, name, e.Extensions()[name])
				}
			}
		}
	}
	if cases != 8 {
		t.Errorf("ran %d events, want 8", cases)
	}
}
