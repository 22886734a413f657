package broker

import (
	"crypto/sha256"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/paraph/paraph/pkg/keys"
)

// What a process needs in its keys folder to use an outside cluster.
const (
	// Key is the secret from which its NATS users derive.
	Key keys.Name = "nats"
	// CAFile holds the authority of the servers' certificates.
	CAFile = "nats-ca.pem"
)

// ReadersAccount is the only account of a cluster from which the working stream answers direct gets. Such an answer
// is a stored body, sent to any subject that the asker names and checked against no permission. In Account it would
// let a service publish as another; here no stream listens.
const ReadersAccount = "PARAPH_READERS"

// A User is one NATS identity. The servers know only its public key.
type User struct {
	Public string
	pair   nkeys.KeyPair
}

// UserIn returns the user that a secret has in an account.
func UserIn(account string, secret []byte) (User, error) {
	seed := sha256.Sum256(append([]byte(account+"\x00"), secret...))
	pair, err := nkeys.FromRawSeed(nkeys.PrefixByteUser, seed[:])
	if err != nil {
		return User{}, err
	}
	public, err := pair.PublicKey()
	return User{Public: public, pair: pair}, err
}

// Inbox returns the prefix of the subjects on which the user gets replies, and which no other may read.
func (u User) Inbox() string { return "_INBOX." + u.Public[:16] }

func (u User) options() []nats.Option {
	return []nats.Option{nats.Nkey(u.Public, u.pair.Sign), nats.CustomInboxPrefix(u.Inbox())}
}
