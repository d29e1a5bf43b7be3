// Package plugins lets a test's behaviours run in other processes, with command
// or with process: true. It links gRPC. Import it for that effect alone:
//
//	import _ "github.com/loadbot-project/loadbot/loadbottest/plugins"
package plugins

import _ "github.com/loadbot-project/loadbot/internal/behaviour/process" // sets behaviour.StartPlugin
