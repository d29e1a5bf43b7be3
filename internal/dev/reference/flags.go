package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/cli"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
)

// A command is what "loadbot --help --json" prints.
type command struct {
	Command, Usage, Summary string
	Flags                   []flag
	Commands                []command
}

type flag struct{ Name, Short, Value, Default, Summary string }

func flagTables() (string, error) {
	var help bytes.Buffer
	cli.Run(context.Background(), []string{"--help", "--json"}, cli.Streams{Out: &help, Err: os.Stderr}, drivers.Shipped())
	var root command
	if err := json.Unmarshal(help.Bytes(), &root); err != nil {
		return "", fmt.Errorf("reading the help: %w", err)
	}
	run := root.Commands[slices.IndexFunc(root.Commands, func(c command) bool { return c.Command == "loadbot run" })]
	return strings.TrimSuffix(root.section(run), "\n"), nil
}

// section describes a command and those under it. It only names the flags that mean the same as for run.
func (c command) section(run command) string {
	var rows [][]string
	var likeRun []string
	for _, f := range c.Flags {
		if c.Command != run.Command && slices.Contains(run.Flags, f) {
			likeRun = append(likeRun, "--"+f.Name)
		} else {
			rows = append(rows, f.row())
		}
	}
	text := fmt.Sprintf("## %s\n\n%s\n\n```text\n%s\n```\n\n", c.Command, sentence(c.Summary), c.Usage)
	if rows != nil {
		text += table([]string{"Flag", "Default", "Meaning"}, rows) + "\n"
	}
	if likeRun != nil {
		text += "It shares these flags with [`run`](#loadbot-run): " + code(likeRun...) + ".\n\n"
	}
	for _, sub := range c.Commands {
		text += sub.section(run)
	}
	return text
}

func (f flag) row() []string {
	names := []string{strings.TrimSpace("--" + f.Name + " " + f.Value)}
	if f.Short != "" {
		names = append(names, "-"+f.Short)
	}
	if slices.Contains([]string{"false", "0", "0s", "[]"}, f.Default) {
		f.Default = ""
	}
	return []string{code(names...), code(f.Default), sentence(f.Summary)}
}
