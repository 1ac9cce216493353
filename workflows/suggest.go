package workflows

import (
	"iter"
	"strings"

	"github.com/agnivade/levenshtein"
)

// nearest returns the candidate that word most likely misspells, or "".
func nearest[S ~string](word S, candidates iter.Seq[S]) S {
	best, least := S(""), min(max(len(word)/3, 1), 3)+1
	for candidate := range candidates {
		if max(len(word), len(candidate))-min(len(word), len(candidate)) > least {
			continue
		}
		distance := typos(strings.ToLower(string(word)), strings.ToLower(string(candidate)))
		if distance < len(word) && (distance < least || distance == least && candidate < best) {
			best, least = candidate, distance
		}
	}
	return best
}

// typos is the edit distance, but counts two neighbours swapped as one edit.
func typos(a, b string) int {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] && a[i] == b[i+1] && a[i+1] == b[i] && a[:i] == b[:i] && a[i+2:] == b[i+2:] {
			return 1
		}
	}
	return levenshtein.ComputeDistance(a, b)
}

// suggest asks about the nearest candidate, or else gives the fallback advice.
func suggest(word string, candidates iter.Seq[string], fallback string) string {
	if meant := nearest(word, candidates); meant != "" {
		return "did you mean " + meant + "?"
	}
	return fallback
}
