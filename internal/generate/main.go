// Generate writes schemas/ and docs/reference/ from the code. Run it from the root of the repository.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
)

func main() {
	source, err := readSource("pkg", "services")
	if err != nil {
		log.Fatal(err)
	}
	ops, err := operations()
	if err != nil {
		log.Fatal(err)
	}
	config, policy := source.fileSchema(configFile), source.fileSchema(policyFile)
	files := map[string][]byte{
		"schemas/openapi.json":             indented(source.openAPI(ops)),
		"schemas/events.schema.json":       indented(source.eventsSchema()),
		"schemas/asyncapi.json":            indented(source.asyncAPI()),
		"schemas/config.schema.json":       indented(config),
		"schemas/policy.schema.json":       indented(policy),
		"schemas/policy-tests.schema.json": indented(source.fileSchema(policyTestsFile)),
		"docs/reference/config.md":         keysPage(config),
		"docs/reference/policy.md":         keysPage(policy),
		"docs/reference/api.md":            apiPage(ops),
		"docs/reference/events.md":         source.eventsPage(),
		"docs/reference/cli.md":            cliPage(),
	}
	for name, content := range files {
		if err := os.WriteFile(name, content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func indented(v any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(v); err != nil {
		log.Fatal(err)
	}
	return text.Bytes()
}
