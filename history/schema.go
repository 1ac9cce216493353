package history

import _ "embed" // For the schema.

// Schema is the JSON Schema of one event.
//
//go:embed event.schema.json
var Schema string
