package api

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/workflows"
)

// hadoopCookie is how Oozie's command line names its user once a probe has been answered.
const hadoopCookie = "hadoop.auth"

func (h *Handler) authenticate(c *call) (caller auth.Identity, err error) {
	// A browser adds a Basic credential that it remembers to another site's request too.
	if err := h.crossOrigin.Check(c.request); err != nil {
		return caller, fmt.Errorf("%w: a page of another site may not call this server", auth.ErrUnauthenticated)
	}
	switch token, given := tokenOf(c.request); {
	case given:
		caller, err = h.Verifier.Verify(c.ctx, token)
	case h.TrustCallers:
		caller, err = h.trust(c)
	default:
		err = fmt.Errorf("%w: send a token as Bearer or as the Basic password (oozie -username USER -password TOKEN; HOWDAH_TOKEN for howdah)", auth.ErrUnauthenticated)
	}
	if err != nil || !c.query.Has("doAs") {
		return caller, err
	}
	// An empty name is refused too: a script's unset variable must not mean the admin.
	c.unnamed, c.facts = false, append(c.facts, "by", caller.User)
	caller, err = caller.As(c.query.Get("doAs"))
	// On YARN the user may submit, so has no need of the admin's rights, and the server's disk stays closed.
	if caller.Proxied && c.Site.OnYARN() {
		caller.Admin = false
	}
	return caller, err
}

// tokenOf ignores the name in a Basic credential: the token says whose it is.
func tokenOf(request *http.Request) (token string, given bool) {
	if _, password, ok := request.BasicAuth(); ok {
		return password, true
	}
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

// trust believes the caller, as Oozie does by default. Since anybody could give an
// admin's name, everybody is one.
func (h *Handler) trust(c *call) (auth.Identity, error) {
	// A page whose name has been pointed at this machine is of the same origin, but not under one of our names.
	host := (&url.URL{Host: c.request.Host}).Hostname()
	if _, err := netip.ParseAddr(host); err != nil && !slices.ContainsFunc(append([]string{"localhost"}, h.Hosts...), func(name string) bool {
		return strings.EqualFold(name, host)
	}) {
		return auth.Identity{}, fmt.Errorf("%w: the server is not known as %q; add that to the setting hosts, or send a token", auth.ErrUnauthenticated, host)
	}
	user := cmp.Or(c.query.Get(workflows.UserProperty), cookieUser(c.request))
	if c.unnamed = user == ""; c.unnamed {
		user = "anonymous"
	}
	if err := auth.CheckName(user); err != nil {
		return auth.Identity{}, err
	}
	return auth.Identity{User: user, Admin: true}, nil
}

func cookieUser(request *http.Request) string {
	cookie, err := request.Cookie(hadoopCookie)
	if err != nil {
		return ""
	}
	fields, _ := url.ParseQuery(cookie.Value) // What can be read of it will do.
	return fields.Get("u")
}

// probe answers OPTIONS, which never has an effect. The cookie is not signed, since
// it counts only where any caller is believed.
func (h *Handler) probe(c *call) error {
	if user := c.query.Get(workflows.UserProperty); h.TrustCallers && auth.CheckName(user) == nil {
		value := fmt.Sprintf("u=%s&p=%[1]s&t=simple&e=%d&s=none", url.QueryEscape(user), time.Now().Add(10*time.Hour).UnixMilli())
		http.SetCookie(c.w, &http.Cookie{Name: hadoopCookie, Value: value, Quoted: true, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	}
	return nil
}

// nameCaller takes the user of a trusted request that named none from the job's properties.
func (c *call) nameCaller(properties workflows.Properties) error {
	if !c.unnamed {
		return nil
	}
	user := strings.TrimSpace(properties.Get(workflows.UserProperty))
	if user == "" {
		return invalid(codeNoUser, "the job has no user; set the property %s", workflows.UserProperty)
	}
	if err := auth.CheckName(user); err != nil {
		return err
	}
	c.Caller.User = user
	return nil
}
