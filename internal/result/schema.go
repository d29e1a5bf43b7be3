package result

import _ "embed" // for the schema

// Schema is the JSON Schema of a Result.
//
//go:embed result.schema.json
var Schema string
