package proposal

import (
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/services/proposal/internal/intake"
)

func startDoors(*host.Host, *intake.Intake) error { return nil }
