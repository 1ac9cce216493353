package ssh

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseHost(t *testing.T) {
	for text, want := range map[string]Host{
		"edge-1.example.com": {"ada", "edge-1.example.com", ""},
		"etl@edge:2222":      {"etl", "edge", "2222"},
		"etl@corp@[::1]:22":  {"etl@corp", "::1", "22"},
	} {
		got, err := ParseHost(text, "ada")
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"", "-oX=y", "-l@edge", "etl@-edge", "edge -p 1", "$(x)", "edge\n", "edge:port"} {
		_, err := ParseHost(text, "ada")
		require.Error(t, err, text)
	}
}

func TestAStreamIsSplitAlikeHoweverItArrives(t *testing.T) {
	const input = "banner\n\x1eTOKENready\nline\n\x1eTOK not it, \x1e\x1eTOKENexit 3\nlate\x1eTOKENdone\n"
	for size := 1; size <= len(input); size++ {
		var before, after strings.Builder
		messages := make(chan string, 3)
		s := &stream{token: []byte("\x1eTOKEN"), to: &before, then: &after, messages: messages}
		for piece := range slices.Chunk([]byte(input), size) {
			_, err := s.Write(piece)
			require.NoError(t, err)
		}
		require.Len(t, messages, 3)
		assert.Equal(t, []string{"ready", "exit 3", "done"}, []string{<-messages, <-messages, <-messages})
		assert.Equal(t, "banner\n", before.String())
		assert.Equal(t, "line\n\x1eTOK not it, \x1elate", after.String())
	}
}
