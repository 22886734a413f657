//go:build conformance

package auditlog_test

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/note"

	"github.com/paraph/paraph/pkg/auditlog"
)

func example(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join(os.Getenv("PARAPH_TEST_DATA"), "c2sp", name))
	check(t, err)
	return string(data)
}

func TestC2SPCheckpointParses(t *testing.T) {
	c, err := auditlog.ParseCheckpoint(example(t, "example.checkpoint"))
	check(t, err)
	if c.Origin != "example.com/behind-the-sofa" || c.Size != 20852163 || c.Root.String() != "CsUYapGGPo4dkMgIAUqom/Xajj7h2fB2MPA3j2jxq2I=" {
		t.Errorf("%+v", c)
	}
}

func TestC2SPKeyVerifiesItsNote(t *testing.T) {
	text := strings.TrimSpace(example(t, "example.vkey"))
	parsed, err := auditlog.ParseKey(text)
	check(t, err)
	if again, _ := auditlog.FormatKey("example.com/foo", parsed); again != text {
		t.Errorf("the key is written as %s", again)
	}
	signed := auditlog.Checkpoint{Origin: "example.com/foo", Note: example(t, "example.note")}
	check(t, signed.Verify([]ed25519.PublicKey{parsed}))
	signed.Note = strings.Replace(signed.Note, "an example", "another", 1)
	if signed.Verify([]ed25519.PublicKey{parsed}) == nil {
		t.Error("a changed note verifies")
	}
}

func TestOwnCheckpointOpensAsASignedNote(t *testing.T) {
	checkpoint := write(t, newStream(t), key, messages(1, 3))
	text, err := auditlog.FormatKey(origin, public(key)[0])
	check(t, err)
	verifier, err := note.NewVerifier(text)
	check(t, err)
	opened, err := note.Open([]byte(checkpoint.Note), note.VerifierList(verifier))
	check(t, err)
	if want := origin + "\n3\n" + checkpoint.Root.String() + "\n"; opened.Text != want {
		t.Errorf("the signed text is %q", opened.Text)
	}
}
