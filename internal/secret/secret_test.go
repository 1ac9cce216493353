package secret_test

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/secret"
)

func TestNames(t *testing.T) {
	for _, name := range []string{"dbPassword", "DB_PASS", "jdbc.pwd", "fs.s3a.secret.key", "fs.s3a.access.key", "api_key", "authToken"} {
		assert.True(t, secret.IsName(name), name)
	}
	for _, name := range []string{"password.file", "bypass", "passes", "partitionKey", "hadoop.security.credential.provider.path", "tokenizer", "PWD"} {
		assert.False(t, secret.IsName(name), name)
	}
}

func TestSecretsAreFoundWherePeoplePutThem(t *testing.T) {
	s := secret.Set{}.With(maps.All(map[string]string{
		"db.password": "first1", "url": "jdbc:hive2://h/d;user=u;password=second2;ssl=true", "repo": "https://ada:third3@host/x",
		"notify": "https://h/x?a=1&token=seventh7", "use.token": "true", "pin.password": "42",
	})).WithCommand([]string{"sqoop", "--password", "fourth4", "--table", "orders", "-Dapi.key=fifth5", "DB_SECRET=sixth6", "--password-file", "/etc/pw"})
	assert.ElementsMatch(t, []string{"first1", "second2", "third3", "fourth4", "fifth5", "sixth6", "seventh7"}, s)
	assert.Equal(t, secret.Mask, s.HideValue("pin.password", "42"))
}

func TestAStreamIsMaskedHoweverItIsCut(t *testing.T) {
	s := secret.Set{}.Plus("abab", "ababba", "bbbb")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := make([]byte, random.IntN(40))
		for i := range text {
			text[i] = "aabb-"[random.IntN(5)]
		}
		var got strings.Builder
		w := s.Writer(&got)
		for rest := text; len(rest) > 0; {
			n, err := w.Write(rest[:1+random.IntN(min(5, len(rest)))])
			require.NoError(t, err)
			rest = rest[n:]
		}
		require.NoError(t, w.Flush())
		require.Equal(t, s.Hide(string(text)), got.String(), "%s", text)
	}
}

func TestASecretWithinAnOption(t *testing.T) {
	assert.Equal(t, secret.Set{"hunter22"}, secret.Set{}.WithCommand([]string{"OPTS=-Xmx1g -Dapi.key=hunter22 -Dday=monday"}))
}
