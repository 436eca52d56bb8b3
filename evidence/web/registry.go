package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/craik-sdk/craik-go/evidence"
)

// largestListing allows for npm packages with thousands of versions.
const largestListing = 64 << 20

// A lookup asks a registry about one package, or one version of it.
type lookup struct {
	source                      *Source
	taskID, base, name, version string
}

// A listing is a registry's answer.
type listing struct {
	exists bool
	// latest is empty if every version was withdrawn.
	latest string
	// withdrawn marks a version that was yanked.
	withdrawn bool
}

// pinPackage pins a package URL, given without its scheme.
func (s *Source) pinPackage(ctx context.Context, taskID, purl string) (evidence.Ref, error) {
	locator := "pkg:" + purl
	kind, name, version, err := parsePackage(purl)
	if err != nil {
		return evidence.Ref{}, fmt.Errorf("%w: %s: %w", evidence.ErrUnresolved, locator, err)
	}
	l := lookup{source: s, taskID: taskID, name: name, version: version}
	var ask func(lookup, context.Context) (listing, error)
	switch kind {
	case "golang":
		l.base, ask = s.opts.Registries.Go, lookup.goModule
	case "npm":
		l.base, ask = s.opts.Registries.NPM, lookup.npm
	case "pypi":
		l.base, ask = s.opts.Registries.PyPI, lookup.pypi
	case "cargo":
		l.base, ask = strings.TrimPrefix(s.opts.Registries.Cargo, "sparse+"), lookup.cargo
	}
	if l.base == "" {
		return evidence.Ref{}, fmt.Errorf("%w: %s: the host has configured no %s registry", evidence.ErrUnavailable, locator, kind)
	}
	found, err := ask(l, ctx)
	if err != nil {
		return evidence.Ref{}, err
	}

	says := fmt.Sprintf("The %s package %s", kind, name)
	if version != "" {
		says = fmt.Sprintf("Version %s of the %s package %s", version, kind, name)
	}
	switch {
	case !found.exists:
		says += " does not exist."
	case found.withdrawn:
		says += " exists and is yanked."
	case version != "":
		says += " exists."
	case found.latest == "":
		says += " exists and has no current version."
	default:
		says += fmt.Sprintf(" exists, and its latest version is %s.", found.latest)
	}
	return evidence.Ref{Kind: evidence.KindPackage, Locator: locator, Summary: says, Text: says, Hash: evidence.Digest(says)}, nil
}

// parsePackage reads type/name[@version]. It refuses a name that no registry
// could hold, because "not found" would then read as "free".
func parsePackage(purl string) (kind, name, version string, err error) {
	if strings.ContainsAny(purl, "?#") {
		return "", "", "", errors.New("qualifiers and subpaths are not supported")
	}
	kind, rest, _ := strings.Cut(strings.TrimLeft(purl, "/"), "/")
	if rest, err = url.PathUnescape(rest); err != nil {
		return "", "", "", err
	}
	name = rest
	if at := strings.LastIndexByte(rest, '@'); at > 0 {
		if name, version = rest[:at], rest[at+1:]; !plain(version, ".-_+!") || version == "latest" {
			return "", "", "", fmt.Errorf("%q is not an exact version", version)
		}
	}

	var valid bool
	switch kind = strings.ToLower(kind); kind {
	case "golang":
		if version != "" {
			return kind, name, version, module.Check(name, version)
		}
		return kind, name, version, module.CheckPath(name)
	case "npm":
		valid = plain(name, ".-_")
		if scope, inner, ok := strings.Cut(name, "/"); ok {
			valid = strings.HasPrefix(scope, "@") && plain(scope[1:], ".-_") && plain(strings.TrimLeft(inner, "_"), ".-_")
		}
	case "pypi":
		valid = plain(name, ".-_")
		name = strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(".-_", r) }), "-")
	case "cargo":
		valid, name = plain(name, "-_"), strings.ToLower(name)
	default:
		return "", "", "", fmt.Errorf("the package type %q is not one of golang, npm, pypi and cargo", kind)
	}
	if !valid {
		return "", "", "", fmt.Errorf("%q is not a valid %s package name", name, kind)
	}
	return kind, name, version, nil
}

// plain reports whether s is ASCII letters and digits, with some punctuation
// after the first.
func plain(s, punctuation string) bool {
	for i := range len(s) {
		if c := s[i]; !isDigit(c) && (c|0x20 < 'a' || c|0x20 > 'z') && (i == 0 || strings.IndexByte(punctuation, c) < 0) {
			return false
		}
	}
	return s != ""
}

func (l lookup) get(ctx context.Context, path, accept string) (reply, error) {
	u, err := url.Parse(strings.TrimRight(l.base, "/") + "/" + path)
	if err != nil {
		// The parser's message would repeat any password in the URL.
		return reply{}, fmt.Errorf("%w: the registry's URL for %s is not valid", evidence.ErrUnavailable, l.name)
	}
	return l.source.fetch(ctx, request{taskID: l.taskID, url: u, accept: accept, limit: largestListing})
}

// strange reports a reply that is not the registry's, such as a proxy's login page.
func (l lookup) strange() (listing, error) {
	return listing{}, fmt.Errorf("%w: the registry's answer about %s is not in its format", evidence.ErrUnavailable, l.name)
}

func (l lookup) npm(ctx context.Context) (listing, error) {
	answer, err := l.get(ctx, strings.Replace(l.name, "/", "%2f", 1), "application/vnd.npm.install-v1+json, application/json;q=0.8")
	if err != nil || answer.missing {
		return listing{}, err
	}
	var doc struct {
		Name     string                  `json:"name"`
		Tags     struct{ Latest string } `json:"dist-tags"`
		Versions map[string]struct{}     `json:"versions"`
	}
	if json.Unmarshal(answer.body, &doc) != nil || doc.Name == "" {
		return l.strange()
	}
	_, published := doc.Versions[l.version]
	return listing{exists: l.version == "" || published, latest: doc.Tags.Latest}, nil
}

func (l lookup) pypi(ctx context.Context) (listing, error) {
	answer, err := l.get(ctx, "pypi/"+strings.TrimSuffix(l.name+"/"+l.version, "/")+"/json", "application/json")
	if err != nil || answer.missing {
		return listing{}, err
	}
	var doc struct {
		Info struct {
			Version string `json:"version"`
			Yanked  bool   `json:"yanked"`
		} `json:"info"`
	}
	if json.Unmarshal(answer.body, &doc) != nil || doc.Info.Version == "" {
		return l.strange()
	}
	return listing{exists: true, latest: doc.Info.Version, withdrawn: doc.Info.Yanked}, nil
}

func (l lookup) goModule(ctx context.Context) (listing, error) {
	// The path and the version were checked, so they escape.
	path, _ := module.EscapePath(l.name)
	query := "/@latest"
	if l.version != "" {
		version, _ := module.EscapeVersion(l.version)
		query = "/@v/" + version + ".info"
	}
	answer, err := l.get(ctx, path+query, "application/json")
	switch {
	case err != nil:
		return listing{}, err
	case !answer.missing:
		var info struct{ Version string }
		if json.Unmarshal(answer.body, &info) != nil || !semver.IsValid(info.Version) {
			return l.strange()
		}
		return listing{exists: true, latest: info.Version}, nil
	case bytes.Contains(answer.body, []byte("timed out")):
		// A proxy also says "not found" when the origin is too slow.
		return listing{}, fmt.Errorf("%w: the proxy timed out fetching %s", evidence.ErrUnavailable, l.name)
	case l.version != "":
		return listing{}, nil
	}

	// A proxy need not serve @latest.
	if answer, err = l.get(ctx, path+"/@v/list", "text/plain"); err != nil || answer.missing {
		return listing{}, err
	}
	versions := strings.Fields(string(answer.body))
	if len(versions) > 0 && !semver.IsValid(versions[0]) {
		return l.strange()
	}
	return listing{exists: len(versions) > 0, latest: newest(versions)}, nil
}

func (l lookup) cargo(ctx context.Context) (listing, error) {
	// A crate takes its name in both spellings, but is filed under one.
	for _, name := range slices.Compact([]string{l.name, strings.ReplaceAll(l.name, "_", "-"), strings.ReplaceAll(l.name, "-", "_")}) {
		answer, err := l.get(ctx, indexPath(name), "text/plain")
		if err != nil {
			return listing{}, err
		}
		if !answer.missing {
			return l.crate(answer.body)
		}
	}
	return listing{}, nil
}

func indexPath(crate string) string {
	switch len(crate) {
	case 1, 2:
		return fmt.Sprintf("%d/%s", len(crate), crate)
	case 3:
		return "3/" + crate[:1] + "/" + crate
	default:
		return crate[:2] + "/" + crate[2:4] + "/" + crate
	}
}

// crate reads an index file, which has one JSON object for each version.
func (l lookup) crate(index []byte) (listing, error) {
	found := listing{exists: l.version == ""}
	var current []string
	for line := range bytes.SplitSeq(bytes.TrimSpace(index), []byte("\n")) {
		var release struct {
			Version string `json:"vers"`
			Yanked  bool   `json:"yanked"`
		}
		if json.Unmarshal(line, &release) != nil || release.Version == "" {
			return l.strange()
		}
		if semver.Compare("v"+release.Version, "v"+l.version) == 0 && l.version != "" {
			found.exists, found.withdrawn = true, release.Yanked
		}
		if !release.Yanked {
			current = append(current, "v"+release.Version)
		}
	}
	found.latest = strings.TrimPrefix(newest(current), "v")
	return found, nil
}

// newest returns the highest release, or the highest pre-release if there is none.
func newest(versions []string) string {
	semver.Sort(versions)
	for _, v := range slices.Backward(versions) {
		if semver.IsValid(v) && semver.Prerelease(v) == "" {
			return v
		}
	}
	if len(versions) == 0 {
		return ""
	}
	return versions[len(versions)-1]
}
