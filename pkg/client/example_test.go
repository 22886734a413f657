package client_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/paraph/paraph/pkg/client"
	"github.com/paraph/paraph/pkg/problem"
)

func ExampleClient_Do() {
	paraph := startParaph()
	defer paraph.stop()
	paraph.people.Go(func() { paraph.Approve(paraph.Pending().ID) })

	agent := client.New(paraph.URL(), paraph.AgentKey())
	request, err := client.NewRequest("refund", map[string]any{"order": "1042", "cents": 995})
	if err != nil {
		panic(err)
	}
	request.Recommendation = "The parcel arrived broken."
	// With the ticket as the key, running this again after a crash gets the same proposal.
	p, err := agent.Do(context.Background(), "ticket-7731", request)
	if err != nil {
		panic(err)
	}
	fmt.Println(p.Status, string(p.Result))
	// Output: executed {"ok":true}
}

func ExampleClient_Revise() {
	paraph := startParaph()
	defer paraph.stop()
	agent, ctx := paraph.Agent(), context.Background()
	paraph.people.Go(func() { paraph.Return(paraph.Pending().ID, "Only the postage.") })

	whole, _ := client.NewRequest("refund", map[string]any{"order": "1042", "cents": 995})
	_, err := agent.Do(ctx, "", whole)
	if returned, ok := errors.AsType[*client.NotDone](err); ok && returned.Status == "returned" {
		fmt.Println(returned.Decision.Comment)
		postage, _ := client.NewRequest("refund", map[string]any{"order": "1042", "cents": 495})
		p, err := agent.Revise(ctx, returned.ID, postage)
		fmt.Println(p.Revision, err)
	}
	// Output:
	// Only the postage.
	// 2 <nil>
}

func ExampleClient_Withdraw() {
	paraph := startParaph()
	defer paraph.stop()
	agent, ctx := paraph.Agent(), context.Background()

	request, _ := client.NewRequest("note", map[string]any{"text": "Called the customer."})
	p, _ := agent.Do(ctx, "", request)
	if _, err := agent.Withdraw(ctx, p.ID, "Wrong ticket."); errors.Is(err, problem.AlreadyDecided) {
		fmt.Println("too late")
	}
	// Output: too late
}

func ExampleClient_Work() {
	paraph := startParaph()
	defer paraph.stop()
	ctx, stop := context.WithCancel(context.Background())
	request, _ := client.NewRequest("restart", map[string]any{"host": "web-1"})
	if _, err := paraph.Agent().Propose(ctx, "", request); err != nil {
		panic(err)
	}

	err := paraph.Worker("ops").Work(ctx, func(_ context.Context, work *client.Work) (any, error) {
		defer stop() // a real worker goes on
		if work.Kind != "restart" {
			return nil, client.NothingChanged(fmt.Errorf("no tool for %s", work.Kind))
		}
		fmt.Println("restarting", string(work.Args))
		return map[string]int{"pid": 42}, nil
	})
	fmt.Println(err)
	// Output:
	// restarting {"host":"web-1"}
	// <nil>
}
