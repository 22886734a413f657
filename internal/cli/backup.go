package cli

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/paraph/paraph/pkg/backup"
	"github.com/paraph/paraph/pkg/wire"
)

type backupCmd struct {
	remote
	File  string `arg:"" help:"Where to save it. It holds every argument and no private key."`
	Force bool   `help:"Replace the file if it exists."`
}

// Run puts the file in place only once it is whole, verified and on disk.
func (b *backupCmd) Run(c *console) error {
	if _, err := os.Lstat(b.File); err == nil && !b.Force {
		return fmt.Errorf("%s exists: choose another name, or replace it with --force", b.File)
	}
	partial, err := os.CreateTemp(filepath.Dir(b.File), "."+filepath.Base(b.File)+".partial")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", b.File, errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	saved, err := b.save(c, partial)
	if err = errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), b.File); err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(b.File)); err == nil {
		_ = folder.Sync() // makes the new name last; Windows and some shares cannot sync a folder
		folder.Close()
	}
	return b.print(c, saved, func(w io.Writer) {
		say(w, "Saved and verified %s of %s in %s.", count(saved.Entries, "entry", "entries"), saved.Origin, b.File)
		say(w, "It holds no private key. Keep the keys, the config and the policy apart from it.")
	})
}

func (b *backupCmd) save(c *console, file *os.File) (saved wire.Checkpoint, err error) {
	if err := b.download(c, "/v1/audit/backup", file); err != nil {
		return saved, err
	}
	var listed wire.AuditKeys
	if err := b.call(c, http.MethodGet, "/v1/audit/key", nil, &listed); err != nil {
		return saved, err
	}
	keys, err := auditKeys(listed.Keys)
	if err != nil {
		return saved, err
	}
	verified, err := openBackup(c, file, keys)
	if err != nil {
		return saved, fmt.Errorf("the backup does not verify, and was not saved: %w", err)
	}
	return wire.Checkpoint{Origin: verified.Checkpoint.Origin, Entries: verified.Checkpoint.Size, Note: verified.Checkpoint.Note}, nil
}

func openBackup(c *console, file *os.File, keys []ed25519.PublicKey) (*backup.Backup, error) {
	progress := c.progress("Verifying", 0)
	defer progress.end()
	return backup.Open(interruptible{file, c}, keys, progress.at)
}
