// Package tcscript lets a test's network be a shell script of tc commands. It links
// a shell parser. Import it for that effect alone:
//
//	import _ "github.com/loadbot-project/loadbot/loadbottest/tcscript"
package tcscript

import _ "github.com/loadbot-project/loadbot/internal/networks/tc/shell" // sets tc.ParseScript
