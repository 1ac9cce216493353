package el

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/prepare"
)

// isDecimal reports whether arithmetic on v is floating. Text is judged by its look.
func isDecimal(v Value) bool {
	text, ok := v.(prepare.Text)
	return is[float64](v) || ok && strings.ContainsAny(text.Value, ".eE")
}

// toLong takes null and empty text as 0.
func toLong(v Value) (int64, error) {
	switch v := v.(type) {
	case nil:
		return 0, nil
	case int64:
		return v, nil
	case prepare.Text:
		if v.Value == "" {
			return 0, nil
		}
		n, err := strconv.ParseInt(v.Value, 10, 64)
		if err == nil {
			return n, nil
		}
		if _, ok := parseDouble(v.Value); ok {
			return 0, fmt.Errorf("%s is not a whole number of 64 bits; make the other side a decimal, such as 1.0", describe(v))
		}
	}
	return 0, notNumber(v)
}

func toDouble(v Value) (float64, error) {
	if f, ok := v.(float64); ok {
		return f, nil
	}
	if text, ok := v.(prepare.Text); ok {
		if f, ok := parseDouble(text.Value); ok {
			return f, nil
		}
	}
	n, err := toLong(v)
	return float64(n), err
}

func notNumber(v Value) error {
	return fmt.Errorf("%s is not a number; join text with +=, and compare it with quoted text", describe(v))
}

// javaDouble is what Double.valueOf accepts. The group leaves out a suffix d or f.
var javaDouble = regexp.MustCompile(`^(?:([+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|0[xX](?:[[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)[pP][+-]?\d+))[dDfF]?|([+-]?Infinity)|[+-]?(NaN))$`)

func parseDouble(s string) (float64, bool) {
	match := javaDouble.FindStringSubmatch(prepare.Plain(s).Trim().Value)
	if match == nil {
		return 0, false
	}
	f, err := strconv.ParseFloat(strings.Join(match[1:], ""), 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// formatDouble follows Double.toString: always a fraction, and an exponent
// outside 0.001 to 10^7.
func formatDouble(f float64) string {
	withFraction := func(digits string) string {
		if strings.Contains(digits, ".") {
			return digits
		}
		return digits + ".0"
	}
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size == 0 || 1e-3 <= size && size < 1e7:
		return withFraction(strconv.FormatFloat(f, 'f', -1, 64))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'E', -1, 64), "E")
	power, _ := strconv.Atoi(exponent)
	return withFraction(digits) + "E" + strconv.Itoa(power)
}
