package target

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph/paraph/pkg/visible"
)

// inherited is all that a program gets of Paraph's environment, which holds keys and other targets' credentials.
var inherited = []string{
	"HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "USER",
	"APPDATA", "COMSPEC", "LOCALAPPDATA", "PATHEXT", "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERPROFILE",
}

func program(config Config, dir string, stderr *tail) mcp.Transport {
	command := exec.Command(config.MCP.Command[0], config.MCP.Command[1:]...)
	command.Dir, command.Stderr, command.WaitDelay = dir, stderr, time.Second
	// A nil Env would pass on everything.
	command.Env = []string{}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	for _, added := range []map[string]string{config.MCP.Env, cmp.Or(config.Credentials, &Credentials{}).Env} {
		for name, value := range added {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	return &mcp.CommandTransport{Command: command, TerminateDuration: 2 * time.Second}
}

// A tail keeps the end of a program's standard error, to say why the program did not start.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 32 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-kept):]
	return len(p), nil
}

// quote returns the last words as the end of a sentence, or nothing.
func (t *tail) quote(secret secrets) string {
	const shown = 600
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.Join(strings.Fields(secret.hide(string(t.data))), " ")
	if text == "" {
		return ""
	}
	return "; the program said: " + visible.Line(text[max(0, len(text)-shown):])
}
