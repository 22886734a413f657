//go:build browser

package webtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"github.com/paraph/paraph/pkg/web"
)

const patience = time.Minute

// A Tab is a headless Chromium with a profile of its own.
type Tab struct {
	ctx context.Context
	t   testing.TB
}

// NewTab starts the Chromium on PATH until the test ends. A script error or a breach of the CSP fails the test.
func NewTab(t testing.TB) *Tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("lang", "en-GB"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	tab, ended := &Tab{ctx: ctx, t: t}, make(chan struct{})
	t.Cleanup(release)
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(Desktop.Width, Desktop.Height)); err != nil {
		t.Fatal(err)
	}
	console := chromedp.Console(ctx)
	go func() {
		defer close(ended)
		for message, err := range console {
			if err == nil && (message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy")) {
				t.Errorf("the browser's console: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-ended
	})
	return tab
}

func run[T any](tab *Tab, what string, action chromedp.Action[T]) T {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		tab.t.Fatalf("%s: %v", what, err)
	}
	return value
}

// Eval returns the value of a JavaScript expression, once it has one.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return run(tab, fmt.Sprintf("%.200s", expression), chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

func quote(s string) string { return string(must(json.Marshal(s))) }

// Open loads a page.
func (tab *Tab) Open(url string) *Tab {
	tab.t.Helper()
	run(tab, url, chromedp.Navigate(url))
	return tab
}

// SignIn signs in with a key, after signing out whoever was there.
func (tab *Tab) SignIn(serverURL, key string) *Tab {
	tab.t.Helper()
	if Eval[bool](tab.Open(serverURL+web.SignInPath), `document.querySelector(".account") !== null`) {
		run(tab, "the account menu", chromedp.Click(chromedp.CSS(".account summary")))
		tab.Go("Sign out")
	}
	return tab.Type("Your key", key).Go("Sign in")
}

// Until waits for a JavaScript condition, across page loads.
func (tab *Tab) Until(condition string) *Tab {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && !!(`+condition+`)`)); err == nil && holds {
			return tab
		}
	}
	tab.t.Fatalf("gave up waiting for %.300s on a page with:\n%.3000s", condition, tab.Text())
	return tab
}

// Text returns the text that the page shows.
func (tab *Tab) Text() string { return Eval[string](tab, "document.body.innerText") }

// Sees waits until the page shows each of the texts.
func (tab *Tab) Sees(texts ...string) *Tab {
	tab.t.Helper()
	for _, text := range texts {
		tab.Until("document.body.innerText.includes(" + quote(text) + ")")
	}
	return tab
}

// find returns an expression for the first visible match whose text starts in this way, within any open dialog.
func find(selector, text string) string {
	return `[...(document.querySelector("dialog[open]") ?? document).querySelectorAll("` + selector + `")]` +
		`.find((e) => e.checkVisibility() && e.innerText.trim().startsWith(` + quote(text) + `))`
}

// Click clicks a link, button, label or summary with the mouse.
func (tab *Tab) Click(text string) *Tab {
	tab.t.Helper()
	element := find("a, button, summary, label", text)
	at := Eval[[2]float64](tab.Until(element), `Promise.all(document.getAnimations().map((a) => a.finished)).then(() => {
		const e = `+element+`;
		e.scrollIntoView({block: "center"});
		const box = e.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	})`)
	run(tab, text, chromedp.MouseClickXY(at[0], at[1]))
	return tab
}

// Go is Click for something that loads a page, and waits for that page.
func (tab *Tab) Go(text string) *Tab {
	tab.t.Helper()
	Eval[bool](tab, "window.leaving = true")
	return tab.Click(text).Until("!window.leaving")
}

// Type replaces what is in the field with this label, by keyboard.
func (tab *Tab) Type(label, text string) *Tab {
	tab.t.Helper()
	field := find("label", label) + "?.control"
	Eval[bool](tab.Until(field), "(e => (e.focus(), e.select?.(), true))("+field+")")
	return tab.Press(text)
}

// Press presses keys.
func (tab *Tab) Press(keys string) *Tab {
	tab.t.Helper()
	run(tab, keys, chromedp.KeyEvent(keys))
	return tab
}

// A Screen is a size, a pixel density and a colour scheme.
type Screen struct {
	Name          string
	Width, Height int64
	Scale         float64
	Scheme        string
}

// The screens that every page must suit.
var (
	Desktop = Screen{"desktop", 1280, 800, 1, "light"}
	Phone   = Screen{"phone", 375, 740, 1, "light"}
	Screens = []Screen{{"phone-dark", 320, 640, 1, "dark"}, Phone, {"desktop-dark", 1280, 800, 1, "dark"}, Desktop}
)

// On moves the tab to a screen.
func (tab *Tab) On(s Screen) *Tab {
	tab.t.Helper()
	run(tab, s.Name, chromedp.Steps(
		chromedp.EmulateViewport(s.Width, s.Height, chromedp.EmulateScale(s.Scale)),
		chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: s.Scheme}},
			})
			return err
		})))
	return tab
}

// Screenshot writes the whole page to a PNG file, or only the window while a dialog is open.
func (tab *Tab) Screenshot(file string) {
	tab.t.Helper()
	capture := chromedp.FullScreenshot(100)
	if Eval[bool](tab, `scrollTo(0, 0), document.querySelector("dialog[open]") !== null`) {
		capture = chromedp.CaptureScreenshot()
	}
	tab.save(file, capture)
}

// Picture writes what is in the window to a PNG file.
func (tab *Tab) Picture(file string) {
	tab.t.Helper()
	tab.save(file, chromedp.CaptureScreenshot())
}

func (tab *Tab) save(file string, capture chromedp.Action[[]byte]) {
	tab.t.Helper()
	if err := os.WriteFile(file, run(tab, file, capture), 0o644); err != nil {
		tab.t.Fatal(err)
	}
}

// Inspect fails the test if the page scrolls sideways on any screen, or if axe-core finds a breach of WCAG 2.2 AA on a
// dark phone or a light desktop. If $PARAPH_SCREENSHOTS names a folder, it saves a picture of each screen there.
func (tab *Tab) Inspect(name string) *Tab {
	tab.t.Helper()
	axe, err := os.ReadFile(filepath.Join(os.Getenv("PARAPH_TOOLS"), "axe/node_modules/axe-core/axe.min.js"))
	if err != nil {
		tab.t.Fatalf("run .ci/install.d/browser.sh with PARAPH_TOOLS set: %v", err)
	}
	Eval[bool](tab, string(axe)+";true")
	for i, screen := range Screens {
		if Eval[bool](tab.On(screen), "document.documentElement.scrollWidth > innerWidth") {
			tab.t.Errorf("%s scrolls sideways on %s", name, screen.Name)
		}
		if folder := os.Getenv("PARAPH_SCREENSHOTS"); folder != "" {
			tab.Screenshot(filepath.Join(folder, name+"-"+screen.Name+".png"))
		}
		if i != 0 && screen != Desktop {
			continue
		}
		for _, breach := range Eval[[]string](tab, `axe.run({runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], preload: false})
			.then((found) => found.violations.flatMap((v) => v.nodes.map((n) => v.id + " at " + n.target + ": " + n.failureSummary)))`) {
			tab.t.Errorf("%s on %s: %s", name, screen.Name, breach)
		}
	}
	return tab
}
