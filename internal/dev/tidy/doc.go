// Package tidy holds only tests, of the house rules that no linter knows.
package tidy
