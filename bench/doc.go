// Package bench times the built commands, beside their peers in the same run.
// docs/benchmarks.md gives the method and the figures; "make bench" repeats them.
package bench
