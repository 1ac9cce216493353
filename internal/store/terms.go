package store

import (
	"fmt"
	"strconv"
	"strings"
)

// arguments are a query's values, which reach it in no other way. The terms made
// here are about a row t, which is a job or a tally.
type arguments []any

// add returns the value's placeholder.
func (a *arguments) add(value any) string {
	*a = append(*a, value)
	return "$" + strconv.Itoa(len(*a))
}

// oneOf returns no term for no values.
func oneOf[T ~string](args *arguments, column string, values []T) []string {
	if len(values) == 0 {
		return nil
	}
	places := make([]string, len(values))
	for i, value := range values {
		places[i] = args.add(string(value))
	}
	return []string{column + " IN (" + strings.Join(places, ", ") + ")"}
}

// visibleTo is [Job.OpenTo] in SQL. It returns no term for an admin.
func (a *arguments) visibleTo(user string) []string {
	if user == "" {
		return nil
	}
	own := "t.user_name = " + a.add(user)
	if strings.Contains(user, ",") { // It would match two neighbours in a list.
		return []string{own}
	}
	return []string{fmt.Sprintf("(%s OR t.group_name <> '' AND %s)", own, contains("',' || t.group_name || ','", a.add(","+user+",")))}
}

func contains(whole, part string) string { return "instr(" + whole + ", " + part + ") > 0" }

func and(terms []string) string { return strings.Join(terms, " AND ") }
