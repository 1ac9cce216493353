package hcat

// TableIn returns the table that an hcat URI names, as "db.table", and "" for any other text.
func TableIn(written string) string {
	if !HasScheme(written) {
		return ""
	}
	uri, _ := ParseURI(written)
	if uri.Table == (TableName{}) {
		return ""
	}
	return uri.Table.DB + "." + uri.Table.Table
}
