package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/paraph/paraph/pkg/wire"
)

// Work is one approved call.
type Work = wire.Work

// A Tool makes one call and returns its result, which must encode as JSON. ctx ends at the call's deadline.
//
// An error or a panic leaves the outcome unknown, for a person to settle, since the change may have been made.
// Wrap an error in NothingChanged where it certainly was not.
type Tool func(ctx context.Context, work *Work) (result any, err error)

// NothingChanged marks a tool's error as one that left everything as it was. The proposal then ends as failed.
func NothingChanged(err error) error { return unchangedError{err} }

type unchangedError struct{ error }

func (e unchangedError) Unwrap() error { return e.error }

// Work takes approved calls one at a time and gives each to tool, once. The client needs the key of a worker target.
// For several calls at once, run Work in several goroutines.
//
// Work outlasts outages. When ctx ends it finishes and reports the call in hand, and returns nil.
func (c *Client) Work(ctx context.Context, tool Tool) error {
	for ctx.Err() == nil {
		var work *Work
		err := c.retry(ctx, call{method: http.MethodPost, path: "/v1/work?" + pollWait, out: &work, tireless: true})
		if err != nil && ctx.Err() == nil {
			return err
		}
		if err == nil && work != nil {
			if err := c.report(ctx, work, perform(context.WithoutCancel(ctx), tool, work)); err != nil {
				return fmt.Errorf("reporting on operation %s: %w", work.Operation, err)
			}
		}
	}
	return nil
}

func perform(ctx context.Context, tool Tool, work *Work) (report wire.WorkReport) {
	const maxError, maxResult = 2000, 500 << 10
	report = wire.WorkReport{Attempt: work.Attempt, Outcome: wire.Unknown}
	defer func() {
		if cause := recover(); cause != nil {
			report.Error = fmt.Sprint("the tool panicked: ", cause)
		}
		report.Error = strings.ToValidUTF8(report.Error[:min(len(report.Error), maxError)], "\uFFFD")
	}()
	ctx, cancel := context.WithDeadline(ctx, work.Deadline)
	defer cancel()
	result, err := tool(ctx, work)
	if err != nil {
		if _, unchanged := errors.AsType[unchangedError](err); unchanged {
			report.Outcome = wire.Failed
		}
		report.Error = err.Error()
		return report
	}
	// The change is made, and must be reported as made whatever is wrong with the result.
	report.Outcome = wire.Done
	if report.Result, err = json.Marshal(result); err != nil {
		report.Result, report.Error = nil, "the result was not kept: "+err.Error()
	} else if len(report.Result) > maxResult {
		report.Result, report.Error = nil, fmt.Sprintf("the result was not kept: it is larger than %d KiB", maxResult>>10)
	}
	return report
}

// report tries for as long as the worker runs, and then for RetryFor.
func (c *Client) report(ctx context.Context, work *Work, report wire.WorkReport) error {
	request := call{method: http.MethodPost, path: "/v1/work/" + url.PathEscape(work.Operation), in: report, tireless: true}
	if err := c.retry(ctx, request); err == nil || ctx.Err() == nil {
		return err
	}
	request.tireless = false
	return c.retry(context.WithoutCancel(ctx), request)
}
