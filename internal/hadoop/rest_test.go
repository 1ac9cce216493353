package hadoop

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestReasonIn(t *testing.T) {
	for body, want := range map[string]string{
		`{"RemoteException":{"message":"java.lang.Exception: too much\n\tat A.b"}}`: "too much",
		"Unauthorized attempt\n": "Unauthorized attempt",
		"<html>":                 "otherwise",
		`{"other":1}`:            "otherwise",
		`{"cut`:                  "otherwise",
		"":                       "otherwise",
	} {
		assert.Equal(t, want, reasonIn([]byte(body), "otherwise"), body)
	}
}

func FuzzReasonIn(f *testing.F) {
	f.Add([]byte(`{"RemoteException":{"message":"a\nb"}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		reason := reasonIn(body, "otherwise")
		assert.True(t, utf8.ValidString(reason))
		assert.NotContains(t, reason, "\n")
		assert.LessOrEqual(t, len(reason), 1000)
	})
}
