package target

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// idleForWrites is below the keep-alive time of common servers, 2 s and up. A write that crosses the server's
// closing of the connection has an unknown outcome, so Paraph closes first.
const idleForWrites = time.Second

// newTransport speaks HTTP/1.1 only: a connection then carries one request at a time, so its count of bytes says
// whether that request left. Go's HTTP/2 client also resends after some stream errors.
func newTransport(config *tls.Config, connections int, access Access) *http.Transport {
	transport := &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            dialCounted,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    defaultTimeout,
		Protocols:              new(http.Protocols),
		MaxIdleConnsPerHost:    connections,
		IdleConnTimeout:        idleForWrites,
		MaxResponseHeaderBytes: 256 << 10,
	}
	transport.Protocols.SetHTTP1(true)
	if access == Read {
		transport.MaxConnsPerHost, transport.IdleConnTimeout = connections, time.Minute
	}
	return transport
}

type countedConn struct {
	net.Conn
	written atomic.Int64
}

func dialCounted(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: defaultTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &countedConn{Conn: conn}, nil
}

func (c *countedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.written.Add(int64(n))
	return n, err
}

var errDropped = errors.New("the target closed the connection without an answer")

// An attempt watches one request on its way through the transport, and lets it out at most once.
type attempt struct {
	trace  httptrace.ClientTrace
	cancel context.CancelCauseFunc
	conn   *countedConn
	before int64
}

// watch returns the context for the request. The caller must call a.cancel when it has read the answer.
func (a *attempt) watch(ctx context.Context) context.Context {
	ctx, a.cancel = context.WithCancelCause(ctx)
	a.trace.GetConn, a.trace.GotConn = a.getConn, a.gotConn
	return httptrace.WithClientTrace(ctx, &a.trace)
}

// sent reports whether any byte of the request has left. The answer is final once RoundTrip has failed.
func (a *attempt) sent() bool { return a.conn != nil && a.conn.written.Load() > a.before }

// getConn runs again when the transport is about to resend, as it does for a GET or an Idempotency-Key after a
// reused connection broke.
func (a *attempt) getConn(string) {
	if a.sent() {
		a.cancel(errDropped)
	}
}

// gotConn runs before anything is written. An idle connection can win the race against getConn's cancellation, so
// it is closed here.
func (a *attempt) gotConn(info httptrace.GotConnInfo) {
	conn := info.Conn
	if a.sent() {
		conn.Close()
		return
	}
	for {
		secure, ok := conn.(*tls.Conn)
		if !ok {
			break
		}
		conn = secure.NetConn()
	}
	a.conn = conn.(*countedConn)
	a.before = a.conn.written.Load()
}
