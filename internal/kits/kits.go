// Package kits holds the files with which a game in another language speaks to
// driver exec. The examples have copies, so that each stands alone.
package kits

import "embed"

//go:generate cp Loadbot.cs ../../examples/dotnet
//go:generate cp loadbot.mjs ../../examples/colyseus
//go:generate cp loadbot.gd ../../examples/godot

// Files holds the kits.
//
//go:embed Loadbot.cs loadbot.mjs loadbot.gd
var Files embed.FS

// FileOf names each kit's file.
var FileOf = map[string]string{"csharp": "Loadbot.cs", "js": "loadbot.mjs", "godot": "loadbot.gd"}
