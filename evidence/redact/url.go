package redact

import "strings"

// longestUserInfo bounds the search for the "@" that ends a URL's credentials.
const longestUserInfo = 512

// urlPassword finds the password in scheme://user:password@host, and a token
// that stands in place of the user.
func (sc *scanner) urlPassword(at int) {
	if sc.ahead(at, 3) != "://" {
		return
	}
	start := at + 3
	authority := sc.ahead(start, longestUserInfo)
	if n := strings.IndexAny(authority, " \t\r\n\"`<>\\"); n >= 0 {
		authority = authority[:n]
	}
	user, rest, hasPassword := strings.Cut(authority, ":")
	if !hasPassword || strings.ContainsAny(user, "/?#[") {
		if user, _, ok := strings.Cut(authority, "@"); ok && len(user) >= 20 && base64URL.all(user) && generated(user) {
			sc.add(ruleURLPassword, start, start+len(user))
		}
		return
	}
	// People paste passwords unescaped, so one may hold "@", "/" or "#". But
	// digits and then a path are a port.
	if port := digit.span(rest); port < len(rest) && strings.IndexByte("/?#,'", rest[port]) >= 0 && (port > 0 || rest[0] == '/') {
		return
	}
	first := strings.IndexByte(rest, '@')
	if first < 0 {
		return
	}
	host := rest[first:]
	if n := strings.IndexAny(host, "/?,')"); n >= 0 {
		host = host[:n]
	}
	password := rest[:first+strings.LastIndexByte(host, '@')]
	if len(user) >= 20 && (password == "" || password == "x-oauth-basic") && generated(user) {
		sc.add(ruleURLPassword, start, start+len(user))
	} else if !placeholder(password) && !strings.Contains(password, "://") {
		start += len(user) + 1
		sc.add(ruleURLPassword, start, start+len(password))
	}
}

// curlUser finds the password in curl's "-u user:password".
func (sc *scanner) curlUser(at int) {
	if sc.ahead(at, 5) != "curl " {
		return
	}
	command, _, _ := strings.Cut(sc.ahead(at, longestUserInfo), "\n")
	for _, flag := range []string{" -u ", " --user "} {
		before, arg, found := strings.Cut(command, flag)
		if !found {
			continue
		}
		start := sc.skip(at+len(before)+len(flag), quote)
		arg = strings.TrimLeft(arg, "\"'`")
		if n := strings.IndexAny(arg, " \t\r\"'`"); n >= 0 {
			arg = arg[:n]
		}
		if user, password, ok := strings.Cut(arg, ":"); ok && !placeholder(password) {
			sc.add(ruleURLPassword, start+len(user)+1, start+len(arg))
		}
	}
}
