package broker

import (
	"strings"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/wire"
)

// A Guest is a caller outside Paraph who may connect to NATS. Each has an account to itself: a client may name any
// reply subject, so in a shared account it could have the server write to another's subjects.
type Guest struct {
	Kind identity.Kind
	ID   string
	// Sends is the one subject that it may publish on, and Follows the one that it may subscribe to. Either may be empty.
	Sends, Follows string
}

// Guests returns the guests of a config: none unless it opens the NATS door.
func Guests(c *config.Config) []Guest {
	if c.Doors.NATS == nil {
		return nil
	}
	var guests []Guest
	for _, a := range c.Agents {
		guests = append(guests, Guest{identity.Agent, a.ID, wire.SubmitSubject + a.ID, wire.OutcomeSubject + a.ID + ".>"})
	}
	for _, s := range c.Sources {
		guests = append(guests, Guest{identity.Source, s.ID, wire.EventSubject + s.ID, ""})
	}
	for _, d := range c.Doors.NATS.Dashboards {
		guests = append(guests, Guest{identity.Dashboard, d.ID, "", wire.FeedSubject + ">"})
	}
	return guests
}

// Account returns the name of the guest's account.
func (g Guest) Account() string { return strings.ToUpper(string(g.Kind)) + "_" + g.ID }

// Permissions returns those of the guest's user.
func (g Guest) Permissions() *server.Permissions {
	p := &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{">"}}, Subscribe: &server.SubjectPermission{}}
	if g.Sends != "" {
		p.Publish, p.Subscribe.Allow = &server.SubjectPermission{Allow: []string{g.Sends}}, []string{"_INBOX.>"}
	}
	if g.Follows != "" {
		p.Subscribe.Allow = append(p.Subscribe.Allow, g.Follows)
	}
	return p
}

// An AccountConfig is an account without its users. Its JSON is in the syntax of a nats-server config file.
type AccountConfig struct {
	Exports []Export `json:"exports,omitempty"`
	Imports []Import `json:"imports,omitempty"`
	Limits  *Limits  `json:"limits,omitempty"`
}

// An Export offers a subject of Account to the accounts that it names.
type Export struct {
	Service  string   `json:"service,omitempty"`
	Stream   string   `json:"stream,omitempty"`
	Accounts []string `json:"accounts"`
}

// An Import takes up an Export, under the same subject.
type Import struct {
	Service *Origin `json:"service,omitempty"`
	Stream  *Origin `json:"stream,omitempty"`
}

// An Origin is a subject in an account.
type Origin struct {
	Account string `json:"account"`
	Subject string `json:"subject"`
}

// Limits bound what one account can take of a server.
type Limits struct {
	Connections   int `json:"max_connections"`
	Subscriptions int `json:"max_subscriptions"`
}

// Accounts returns, by name, each guest's account, and Account with its exports. It is the one definition, for the
// embedded server and for a cluster.
func Accounts(guests []Guest) map[string]AccountConfig {
	accounts := map[string]AccountConfig{}
	var exports []Export
	followed := map[string]int{}
	for _, g := range guests {
		account := AccountConfig{Limits: &Limits{Connections: 256, Subscriptions: 1024}}
		if g.Sends != "" {
			account.Imports = append(account.Imports, Import{Service: &Origin{Account, g.Sends}})
			exports = append(exports, Export{Service: g.Sends, Accounts: []string{g.Account()}})
		}
		if g.Follows != "" {
			account.Imports = append(account.Imports, Import{Stream: &Origin{Account, g.Follows}})
			if _, exported := followed[g.Follows]; !exported {
				followed[g.Follows], exports = len(exports), append(exports, Export{Stream: g.Follows})
			}
			export := &exports[followed[g.Follows]]
			export.Accounts = append(export.Accounts, g.Account())
		}
		accounts[g.Account()] = account
	}
	accounts[Account] = AccountConfig{Exports: exports}
	return accounts
}
