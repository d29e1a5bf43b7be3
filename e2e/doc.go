// Package e2e tests loadbot's commands against each other, as separate
// processes on loopback, and reads only what they print and save.
package e2e
