// Package faults plants a fault in each party to a run, and tests that the verdict names that party and no other.
package faults
