// Package prepare owns the block of operations that runs before an action, and
// that the <fs> action consists of: the operations, their XML form, and the
// rules on what may be deleted. It does no I/O; package driver runs a block.
package prepare
