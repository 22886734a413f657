package config

// NATS says how to reach a cluster that Paraph does not run itself.
type NATS struct {
	// URL lists the servers, separated by commas. Without it Paraph embeds a server.
	URL string `json:"url"`
	// AcceptLoss runs on servers that are not known to sync each write before they acknowledge it.
	AcceptLoss bool `json:"accept_loss"`
}

func (*NATS) check(*Config) error { return nil }
