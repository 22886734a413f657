package lifecycle

// A Notice explains a step back. The agent and the next approver both see it.
type Notice struct {
	Code   string `json:"code"`
	Detail string `json:"detail,omitempty"`
}

// The codes of notices.
const (
	BadToken          = "BAD_TOKEN"
	TokenExpired      = "APPROVAL_EXPIRED"
	KeyWasRevoked     = "KEY_REVOKED"
	RoleLost          = "ROLE_LOST"
	PolicyChanged     = "POLICY_CHANGED"
	FactsChanged      = "FACTS_CHANGED"
	Stricter          = "POLICY_STRICTER"
	ToolHeld          = "TOOL_HELD"
	ApprovalRevoked   = "REVOKED"
	WasWithdrawn      = "WITHDRAWN"
	MayAlreadyHaveRun = "MAY_ALREADY_HAVE_RUN"
)
