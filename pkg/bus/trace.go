package bus

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"regexp"
)

type traceKey struct{}

var validTrace = regexp.MustCompile(`^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`)

// WithTrace has the events of commands run under ctx carry a W3C traceparent. One that is not valid is ignored.
func WithTrace(ctx context.Context, traceparent string) context.Context {
	if traceparent == "" || !validTrace.MatchString(traceparent) {
		return ctx
	}
	return context.WithValue(ctx, traceKey{}, traceparent)
}

// Trace returns the traceparent of ctx, or "".
func Trace(ctx context.Context) string {
	traceparent, _ := ctx.Value(traceKey{}).(string)
	return traceparent
}

// TraceID returns the trace id of ctx, or "".
func TraceID(ctx context.Context) string {
	if traceparent := Trace(ctx); traceparent != "" {
		return traceparent[3:35]
	}
	return ""
}

// WithNewTrace starts a trace, unless ctx has one.
func WithNewTrace(ctx context.Context) context.Context {
	if Trace(ctx) != "" {
		return ctx
	}
	var ids [24]byte
	rand.Read(ids[:])
	return context.WithValue(ctx, traceKey{}, "00-"+hex.EncodeToString(ids[:16])+"-"+hex.EncodeToString(ids[16:])+"-00")
}
