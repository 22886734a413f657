package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/invopop/jsonschema"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/wire"
)

type (
	// A subject is one channel of the AsyncAPI document, with its one operation.
	subject struct {
		name, address, description string
		// action is what Paraph does there.
		action   string
		messages []natsMessage
	}
	// A natsMessage is a structured CloudEvent. Without a type or data, it may have any.
	natsMessage struct {
		name, eventType string
		data            reflect.Type
		// about is set if the attribute subject must name a proposal.
		about bool
	}
	reference struct {
		Ref string `json:"$ref"`
	}
	asyncChannel struct {
		Address     string                                   `json:"address"`
		Description string                                   `json:"description"`
		Parameters  map[string]struct{}                      `json:"parameters,omitempty"`
		Messages    map[string]map[string]*jsonschema.Schema `json:"messages"`
	}
	asyncOperation struct {
		Action  string    `json:"action"`
		Channel reference `json:"channel"`
	}
)

var subjects = []subject{
	{"submit", wire.SubmitSubject + "{agent}", "An agent's commands. A request gets JetStream's ack once the event is on disk. " +
		"An event of a type outside paraph.agent counts as a proposal, and its source and id are the idempotency key.", "receive", []natsMessage{
		{"propose", wire.ProposeEvent, reflect.TypeFor[wire.Request](), false},
		{"get", wire.GetEvent, nil, true},
		{"revise", wire.ReviseEvent, reflect.TypeFor[wire.Request](), true},
		{"withdraw", wire.WithdrawEvent, reflect.TypeFor[wire.Withdrawal](), true},
	}},
	{"answers", wire.AnswerSubject("{agent}"), "The answer to each of the agent's events: its proposal, or why it was refused.",
		"send", []natsMessage{{"answer", wire.AnswerEvent, reflect.TypeFor[wire.Receipt](), false}}},
	{"outcomes", wire.OutcomeSubject + "{agent}.{proposal}.{status}", "Each change of status of the agent's own proposals.",
		"send", []natsMessage{{"outcome", wire.OutcomeEvent, reflect.TypeFor[wire.Proposal](), true}}},
	{"feed", wire.FeedSubject + "{proposal}.{status}", "Each change of status, for dashboards.",
		"send", []natsMessage{{"feed", wire.FeedEvent, reflect.TypeFor[wire.FeedItem](), true}}},
	{"events", wire.EventSubject + "{source}", "A source's business events, for triage. A request is answered once the event is on disk.",
		"receive", []natsMessage{{name: "event"}}},
}

const asyncAPIFrame = `{
	"asyncapi": "3.0.0",
	"info": {"title": "Paraph", "version": "1", "description": "The public NATS subjects of a human-approval gateway for AI agents."},
	"defaultContentType": "application/cloudevents+json",
	"channels": %s,
	"operations": %s,
	"components": {"schemas": %s}
}`

func (s *source) asyncAPI() json.RawMessage {
	c, channels, operations := s.newCatalog(false), map[string]asyncChannel{}, map[string]asyncOperation{}
	for _, subject := range subjects {
		channel := asyncChannel{subject.address, subject.description, map[string]struct{}{}, map[string]map[string]*jsonschema.Schema{}}
		for _, name := range action.Placeholders(subject.address) {
			channel.Parameters[name] = struct{}{}
		}
		for _, m := range subject.messages {
			channel.Messages[m.name] = map[string]*jsonschema.Schema{"payload": c.envelope(m)}
		}
		channels[subject.name], operations[subject.name] = channel, asyncOperation{subject.action, reference{"#/channels/" + subject.name}}
	}
	document := fmt.Appendf(nil, asyncAPIFrame, indented(channels), indented(operations), indented(c.definitions))
	return bytes.ReplaceAll(document, []byte("#/$defs/"), []byte("#/components/schemas/"))
}

func (c *catalog) envelope(m natsMessage) *jsonschema.Schema {
	envelope := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), Required: []string{"specversion", "id", "source", "type"}}
	for _, name := range []string{"specversion", "id", "source", "type", "subject", "traceparent"} {
		envelope.Properties.Set(name, &jsonschema.Schema{Type: "string"})
	}
	envelope.Properties.Value("specversion").Const = "1.0"
	if m.eventType != "" {
		envelope.Properties.Value("type").Const = m.eventType
	}
	if m.data != nil {
		envelope.Properties.Set("data", c.of(m.data))
	}
	if m.about {
		envelope.Properties.Value("subject").Description = "The proposal's id."
		envelope.Required = append(envelope.Required, "subject")
	}
	return envelope
}
