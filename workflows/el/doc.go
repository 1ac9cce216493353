// Package el parses and evaluates the expression language of Oozie 5.2: EL 3.0 as
// Jasper implements it, with Java's coercions, numbers and regular expressions.
// It knows nothing of workflows; a [Scope] supplies variables and functions.
//
// Two things go beyond Jasper. A result remembers where an expression gave no
// text (see [prepare.Text]), so that a guard can refuse the path. And a value may
// be [Unknown], so that a dry run can evaluate what it has and show the rest as
// it was written.
package el
