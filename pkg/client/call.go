// Package client is the Go client of Paraph, for agents and workers.
package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/paraph/paraph/pkg/problem"
)

// A Client calls Paraph's HTTP API with one key. It is safe for concurrent use.
type Client struct {
	// HTTP sends the requests. It does not follow redirects.
	HTTP *http.Client
	// Header is added to every request.
	Header http.Header

	url, key string
}

// New returns a client of the Paraph at a URL such as http://127.0.0.1:8480.
func New(url, key string) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, 256
	return &Client{
		HTTP:   &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		Header: http.Header{}, url: strings.TrimSuffix(url, "/"), key: strings.TrimSpace(key),
	}
}

// Send makes one request, with in as its JSON body unless that is nil. The caller closes the response's body.
// A refusal comes back as a *problem.Problem.
func (c *Client) Send(ctx context.Context, method, path string, header http.Header, in any) (*http.Response, error) {
	var body io.Reader
	if in != nil {
		encoded, err := json.Marshal(in)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	if in != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	maps.Copy(request.Header, c.Header)
	maps.Copy(request.Header, header)
	response, err := c.HTTP.Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	return nil, refusal(response)
}

func refusal(response *http.Response) error {
	var p problem.Problem
	if json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), &p) != nil || p.Code == "" {
		return fmt.Errorf("%s answered %s, and not as Paraph does", response.Request.URL.Host, response.Status)
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	p.RetryAfter = time.Duration(seconds) * time.Second
	return &p
}

// Call makes one request and decodes the answer into out, unless that is nil or there is none.
func (c *Client) Call(ctx context.Context, method, path string, in, out any) error {
	response, err := c.Send(ctx, method, path, nil, in)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if out == nil || response.StatusCode == http.StatusNoContent {
		_, err = io.Copy(io.Discard, response.Body)
		return err
	}
	return json.UnmarshalRead(response.Body, out)
}
