package keys_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/paraph/paraph/pkg/keys"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fresh(t *testing.T) *keys.Store {
	s := &keys.Store{Dir: filepath.Join(t.TempDir(), "keys")}
	if err := s.Ensure(); err != nil {
		t.Fatal(err)
	}
	return s
}

func write(t *testing.T, s *keys.Store, file, text string) {
	if err := os.WriteFile(filepath.Join(s.Dir, file), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestEnsureMakesDistinctPrivateSecretsOnce(t *testing.T) {
	s, owner := fresh(t), map[string]keys.Name{}
	for _, name := range keys.Names {
		owner[string(must(s.Secret(name)))] = name
	}
	if err := s.Ensure(); err != nil {
		t.Fatal(err)
	}
	for _, name := range keys.Names {
		if owner[string(must(s.Secret(name)))] != name {
			t.Errorf("the %s key is shared or has changed", name)
		}
		if mode := must(os.Stat(filepath.Join(s.Dir, name.File()))).Mode(); mode.Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %s", name.File(), mode)
		}
	}
	if trusted := must(s.Trusted()); len(trusted) != 3 {
		t.Errorf("trusted: %v", trusted)
	}
}

func TestARotatedKeyIsTrustedBesideTheOldOne(t *testing.T) {
	s := fresh(t)
	old := must(s.Private(keys.Inbox)).Public().(ed25519.PublicKey)
	id := must(s.Rotate(keys.Inbox))
	var ids []string
	for _, public := range must(s.Trusted()) {
		if public.Name == keys.Inbox {
			ids = append(ids, keys.ID(public.Key))
		}
	}
	if inUse := keys.ID(must(s.Private(keys.Inbox)).Public().(ed25519.PublicKey)); strings.Join(ids, " ") != keys.ID(old)+" "+id || inUse != id {
		t.Errorf("trusted %v, in use %s, new %s", ids, inUse, id)
	}
}

func TestAVariableWinsOverTheFileAndIsNotRotatedBehindItsStore(t *testing.T) {
	s, seed := fresh(t), bytes.Repeat([]byte{7}, 32)
	t.Setenv(keys.TrustedVariable, string(must(os.ReadFile(filepath.Join(s.Dir, keys.TrustedFile)))))
	t.Setenv(keys.Inbox.Variable(), base64.StdEncoding.EncodeToString(seed)+"\n")
	if got := must(s.Secret(keys.Inbox)); !bytes.Equal(got, seed) {
		t.Errorf("got %x", got)
	}
	if _, err := s.Rotate(keys.Inbox); err == nil || !strings.Contains(err.Error(), "PARAPH_SECRET_INBOX") {
		t.Errorf("rotating: %v", err)
	}
	if err := s.Ensure(); err == nil || !strings.Contains(err.Error(), "PARAPH_TRUSTED_KEYS lacks the inbox key") {
		t.Errorf("with a key that is not trusted: %v", err)
	}
}

func TestAFileSavedOnWindowsIsReadAndADamagedOneIsNeitherQuotedNorReplaced(t *testing.T) {
	s := fresh(t)
	secret := must(s.Secret(keys.Policy))
	encoded := base64.StdEncoding.EncodeToString(secret)
	write(t, s, keys.Policy.File(), "\uFEFF"+encoded+"\r\n\r\n")
	if got := must(s.Secret(keys.Policy)); !bytes.Equal(got, secret) {
		t.Errorf("got %x", got)
	}
	for _, damaged := range []string{"", encoded[:40]} {
		write(t, s, keys.Policy.File(), damaged)
		if err := s.Ensure(); err == nil || !strings.Contains(err.Error(), "policy.key is not 32 bytes") || strings.Contains(err.Error(), encoded[:12]) {
			t.Errorf("got %v", err)
		}
	}
	for _, damaged := range []string{"inbox", encoded, "pseudonym " + encoded} {
		write(t, s, keys.TrustedFile, "AUDIT "+encoded+"\r\n"+damaged)
		if _, err := s.Trusted(); err == nil || !strings.Contains(err.Error(), "key 2 in") {
			t.Errorf("%q gives %v", damaged, err)
		}
	}
}
