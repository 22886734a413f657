package doors_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/config"
)

func TestThePortUsesTheConfigsCertificate(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	setup := natsSetup()
	setup.Config += "\ntls: {cert_file: cert.pem, key_file: key.pem}"
	setup.Files = map[string]string{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})),
		"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}
	s, trusted := apptest.Start(t, setup), x509.NewCertPool()
	trusted.AddCert(lender.Certificate())
	conn, err := nats.Connect(s.Embedded.Server().ClientURL(), nats.Token(apptest.Key("agent")), nats.Secure(&tls.Config{RootCAs: trusted}))
	s.Must(err)
	defer conn.Close()
	equal(t, "whether the server demands TLS", conn.TLSRequired(), true)
}

func TestAGuestAtItsLimitOfConnectionsKeepsNobodyElseOut(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, natsSetup())
	for range 256 {
		signIn(t, s, "other")
	}
	if conn, err := nats.Connect(s.Embedded.Server().ClientURL(), nats.Token(apptest.Key("other"))); err == nil {
		conn.Close()
		t.Fatal("the 257th connection was taken")
	}
	equal(t, "another agent's problem", signIn(t, s, "agent").asAgent().submit(proposal("1", "look", `{}`)).Problem, nil)
}

func TestAMistakeUnderDoorsIsNamed(t *testing.T) {
	t.Parallel()
	for section, words := range map[string]string{
		`{nats: {}}`: "needs listen",
		`{nats: {listen: "127.0.0.1:0", dashboards: [{id: a.b}]}}`: "a dashboard's id",
		`{mcp: {replay: 0s}}`: "cannot be zero",
	} {
		if _, err := config.Load(apptest.Prepare(t, apptest.Setup{Config: "doors: " + section}).ConfigFile()); err == nil {
			t.Errorf("%s was taken", section)
		} else {
			contains(t, err.Error(), "paraph.yaml:1", words)
		}
	}
}
