package doors_test

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/schemas"
)

// describedAs returns the name under which the AsyncAPI document describes a message, or "".
func describedAs(s *apptest.Server, message *nats.Msg) string {
	const file = "asyncapi.json"
	text, err := schemas.Files.ReadFile(file)
	s.Must(err)
	var document struct {
		Channels map[string]struct {
			Address  string              `json:"address"`
			Messages map[string]struct{} `json:"messages"`
		} `json:"channels"`
	}
	s.Must(json.Unmarshal(text, &document))
	whole, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	s.Must(err)
	event, err := jsonschema.UnmarshalJSON(bytes.NewReader(message.Data))
	s.Must(err)
	compiler := jsonschema.NewCompiler()
	s.Must(compiler.AddResource(file, whole))
	for channelName, channel := range document.Channels {
		address := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(channel.Address, `[^.]+`)
		for name := range channel.Messages {
			payload, err := compiler.Compile(file + "#/channels/" + channelName + "/messages/" + name + "/payload")
			s.Must(err)
			if regexp.MustCompile("^"+address+"$").MatchString(message.Subject) && payload.Validate(event) == nil {
				return name
			}
		}
	}
	return ""
}

func TestAsyncAPIDescribesWhatGoesOverNATS(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, natsSetup())
	agent, feed := signIn(t, s, "agent").asAgent(), signIn(t, s, "wall").follow(wire.FeedSubject+">")
	heard := agent.follow(wire.OutcomeSubject + "agent.>")
	agent.submit("not an event")
	sent := proposal("1", "refund", `{"order":"7"}`)
	equal(t, "the agent's event", describedAs(s, &nats.Msg{Subject: wire.SubmitSubject + "agent", Data: []byte(sent)}), "propose")
	execute(s, agent.submit(sent).Proposal.ID)
	counts := map[string]int{}
	for _, from := range []*nats.Subscription{heard, feed} {
		for ended := false; !ended; {
			_, message := next[struct{}](t, from)
			counts[describedAs(s, message)]++
			ended = strings.HasSuffix(message.Subject, string(lifecycle.StatusExecuted))
		}
	}
	equal(t, "the messages", [4]int{counts["answer"], counts["outcome"], counts["feed"], counts[""]}, [4]int{2, 5, 5, 0})
}
