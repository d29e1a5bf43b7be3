// Command loadbot is a load tester for action-game servers.
package main

import "github.com/loadbot-project/loadbot"

func main() { loadbot.Main() }
