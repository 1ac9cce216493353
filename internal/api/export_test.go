package api

import "slices"

// Patterns lists the routes.
func Patterns() (patterns []string) {
	for _, r := range new(Handler).routes() {
		patterns = append(patterns, r.pattern)
	}
	return patterns
}

// Reasons lists those that an [Error] can have.
func Reasons() []string {
	reasons := []string{reasonInvalid, reasonNotServed, reasonRefused, unavailable.reason}
	for _, c := range slices.Concat(outages, causes) {
		reasons = append(reasons, c.reason)
	}
	return reasons
}
