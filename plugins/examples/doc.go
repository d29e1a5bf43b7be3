// Package examples holds plugins to copy, in go and python, and their tests.
package examples
