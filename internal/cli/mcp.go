package cli

import "github.com/paraph/paraph/internal/relay"

type mcpCmd struct {
	URL string `help:"Where Paraph listens. The agent's key comes from PARAPH_KEY." env:"PARAPH_URL" default:"http://127.0.0.1:8480"`
}

func (m *mcpCmd) Run(c *console) error {
	api, err := remote{URL: m.URL}.client()
	if err != nil {
		return err
	}
	return relay.Run(c.ctx, api, c.in, c.out)
}
