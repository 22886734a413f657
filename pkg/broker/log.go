package broker

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	"golang.org/x/time/rate"
)

// serverLog passes the embedded server's warnings on, and keeps a fatal error instead of exiting.
type serverLog struct {
	log   *slog.Logger
	fatal atomic.Pointer[error]
	// Anyone who reaches the port can cause an error with each message, so a flood is counted, not written.
	limiter *rate.Limiter
	skipped atomic.Int64
}

func newServerLog(log *slog.Logger) *serverLog {
	return &serverLog{log: log.With("part", "nats"), limiter: rate.NewLimiter(1, 20)}
}

func (l *serverLog) write(level slog.Level, format string, args []any) {
	if !l.limiter.Allow() {
		l.skipped.Add(1)
		return
	}
	log := l.log
	if n := l.skipped.Swap(0); n > 0 {
		log = log.With("skipped_before", n)
	}
	log.Log(context.Background(), level, fmt.Sprintf(format, args...))
}

func (l *serverLog) Fatalf(format string, args ...any) {
	l.fatal.Store(new(fmt.Errorf(format, args...)))
	l.log.Error(fmt.Sprintf(format, args...))
}

func (l *serverLog) Errorf(format string, args ...any) { l.write(slog.LevelError, format, args) }

func (l *serverLog) Warnf(format string, args ...any) {
	// Plain passwords draw a warning. The only one here is random and never leaves the process.
	if !strings.HasPrefix(format, "Plaintext passwords") {
		l.write(slog.LevelWarn, format, args)
	}
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}
