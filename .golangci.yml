version: "2"
run:
  build-tags: [conformance, browser, programs, faults]
linters:
  default: standard
  enable: [bodyclose, errorlint, exhaustive, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    misspell:
      ignore-rules: [analyses]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/paraph/paraph]
