package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/api"
)

type description struct {
	*openapi3.T
	routers.Router
}

var loadDescription = sync.OnceValues(func() (d description, err error) {
	openapi3filter.RegisterBodyDecoder("application/xml", openapi3filter.PlainBodyDecoder)
	openapi3filter.RegisterBodyDecoder("text/event-stream", openapi3filter.PlainBodyDecoder)
	openapi3filter.RegisterBodyDecoder("application/x-ndjson", decodeLines)
	if d.T, err = openapi3.NewLoader().LoadFromFile("../../docs/openapi.yaml"); err == nil {
		d.Router, err = gorillamux.NewRouter(d.T)
	}
	return d, err
})

func decodeLines(body io.Reader, _ http.Header, _ *openapi3.SchemaRef, _ openapi3filter.EncodingFn) (any, error) {
	lines := []any{}
	for decoder := json.NewDecoder(body); decoder.More(); {
		var line any
		if err := decoder.Decode(&line); err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func holdToDescription(t *testing.T, request *http.Request, r reply) {
	t.Helper()
	d, err := loadDescription()
	require.NoError(t, err)
	route, parameters, err := d.FindRoute(request)
	if err != nil {
		require.True(t, request.Method == http.MethodOptions || r.status == http.StatusNotFound, "%s %s is served, and not described", request.Method, request.URL)
		return
	}
	require.NoError(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route},
		Status:                 r.status, Header: r.header, Body: io.NopCloser(strings.NewReader(r.body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}), "%s %s", request.Method, request.URL)
}

func TestTheDescriptionHasTheRoutesAndNoOthers(t *testing.T) {
	t.Parallel()
	d, err := loadDescription()
	require.NoError(t, err)
	require.NoError(t, d.Validate(t.Context()))
	var described []string
	for path, item := range d.Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	assert.ElementsMatch(t, api.Patterns(), described)
	assert.ElementsMatch(t, api.Reasons(), d.Components.Schemas["Error"].Value.Properties["reason"].Value.Enum)
}

// eachRoute calls visit with each described call, its path filled in for a job.
func eachRoute(t *testing.T, id string, visit func(method, path string, operation *openapi3.Operation)) {
	t.Helper()
	d, err := loadDescription()
	require.NoError(t, err)
	values := map[string]string{"{version}": "v2", "{id}": id, "{action}": "a0", "{attempt}": "1", "{stream}": "stdout"}
	values["{application}"], values["{container}"], values["{file}"] = "application_1_0001", "container_1_0001_01_000001", "stdout"
	for path, item := range d.Paths.Map() {
		for method, operation := range item.Operations() {
			visit(method, regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(path, func(name string) string { return values[name] }), operation)
		}
	}
}

func TestOnlyRoutesDescribedAsPublicAreOpen(t *testing.T) {
	t.Parallel()
	c := start(t)
	id := c.submit("", c.App("app", nil))
	eachRoute(t, id, func(method, path string, operation *openapi3.Operation) {
		for _, stranger := range []caller{c.stranger(), c.with("Authorization", "Bearer wrong"), c.with("Authorization", "Bearer")} {
			if r := stranger.send(method, path+"?action=kill&user.name=root", ""); operation.Security != nil {
				r.ok()
			} else {
				r.refused(http.StatusUnauthorized, "E0500")
				assert.NotEmpty(t, r.header.Get("WWW-Authenticate"))
			}
		}
		probe := c.stranger().send(http.MethodOptions, path+"?action=kill&user.name=root", "").ok()
		assert.Empty(t, probe.body)
		assert.Empty(t, probe.header.Get("Set-Cookie"))
	})
	assert.Equal(t, "PREP", c.status(id))
}
