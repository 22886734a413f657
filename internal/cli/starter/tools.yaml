# The business owner's file, drafted from the MCP server's tools. `paraph policy check` checks it.
#
# Every tool needs approval until you say otherwise. For one that only reads, write `mode: allow`; for one that must
# never run, `mode: deny`. The comments and args are the server's own. tool_pin names the definition that it gave: if
# that changes, the kind is held, and `paraph tools` shows how. A title shows in inboxes, mail and feeds.
roles:
  APPROVER: {}

reasons:
  reject: [DATA_WRONG, WRONG_ACTION, OTHER]

actions:
{{- range .}}
  # {{.Comment}}
  {{.Kind}}:
    {{- if .Title}}
    title: {{.Title}}
    {{- end}}
    mode: act_with_approval{{if .ReadOnly}} # the server says that it only reads{{end}}
    approver: APPROVER
    run: {target: tools, tool: {{.Tool}}}
    tool_pin: {{.Pin}}
    {{- if .Args}}
    args: {{.Args}}
    {{- end}}
{{end -}}
