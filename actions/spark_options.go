package actions

import (
	"regexp"
	"strings"
)

// sparkOption is an option of spark-submit. A switch has no value.
type sparkOption struct{ name, value string }

var (
	sparkOptionName = regexp.MustCompile(`(?:^|\s)(--[a-zA-Z0-9.][-a-zA-Z0-9.]*)=?`)
	// sparkQuoted is a value that is quoted whole, or from its first = on.
	sparkQuoted = regexp.MustCompile(`(?s)^(?:([a-zA-Z0-9.]+=)?"([^"]+)"|'([^']+)')$`)
)

// splitSparkOptions splits <spark-opts> as Oozie does: before each option's name, so
// that a value may hold spaces. Unlike Oozie, it sees no name within a word or within quotes.
func splitSparkOptions(text string) []sparkOption {
	var options []sparkOption
	start := 0
	endValue := func(end int) {
		if len(options) > 0 {
			options[len(options)-1].value = sparkQuoted.ReplaceAllString(strings.TrimSpace(text[start:end]), "$1$2$3")
		}
	}
	for _, match := range sparkOptionName.FindAllStringSubmatchIndex(text, -1) {
		if withinQuotes(strings.TrimSpace(text[start:match[0]]), text[match[0]:]) {
			continue
		}
		endValue(match[0])
		options, start = append(options, sparkOption{name: text[match[2]:match[3]]}), match[1]
	}
	endValue(len(text))
	return options
}

// withinQuotes reports whether the start of a value opens a quote that rest closes.
func withinQuotes(value, rest string) bool {
	unclosed := func(quote string) bool {
		return strings.Count(value, quote)%2 == 1 && strings.Count(rest, quote)%2 == 1
	}
	return unclosed(`"`) || strings.HasPrefix(value, "'") && unclosed("'")
}
