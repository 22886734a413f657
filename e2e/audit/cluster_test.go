package audit_test

import (
	"testing"

	"github.com/paraph/paraph/internal/cluster"
	"github.com/paraph/paraph/internal/cluster/clustertest"
	"github.com/paraph/paraph/pkg/lifecycle"
)

func TestBackupUnderLoadRestoresIntoACluster(t *testing.T) {
	l := backUpUnderLoad(t)
	c := clustertest.Start(t, setup(""))
	admin := c.ConfigFile(cluster.AdminFolder)
	wantText(t, l.sh.ok("restore", l.file, "--config", admin, "--key", l.key), "Restored")
	c.Run(lifecycle.ByAudit) // a rival for every block
	l.checkRestored(t, c.Run())
	wantText(t, l.sh.fails("restore", l.file, "--config", admin, "--key", l.key), "not empty")
}
