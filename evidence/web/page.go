package web

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/internal/text"
)

const (
	largestPage = 8 << 20
	// longestText is how much of the content a reference carries.
	longestText = 8 << 10
)

// A page is what a reader sees at an address. Scripts, styles and attributes
// are left out, because they change on every visit while the words stay.
type page struct {
	title, content string
	// binary content, such as a PDF, is pinned by its bytes and never quoted.
	binary bool
}

func (s *Source) readPage(ctx context.Context, taskID string, u *url.URL) (*page, error) {
	answer, err := s.fetch(ctx, request{taskID: taskID, url: u, accept: "text/html, text/plain;q=0.9, */*;q=0.8", limit: largestPage})
	if err != nil {
		return nil, err
	}
	if answer.missing {
		return nil, fmt.Errorf("%w: there is no page at %s", evidence.ErrUnresolved, u)
	}
	p, err := parsePage(answer)
	if err != nil {
		return nil, fmt.Errorf("%w: read %s: %w", evidence.ErrUnavailable, u, err)
	}
	return p, nil
}

func parsePage(answer reply) (*page, error) {
	sniffed := http.DetectContentType(answer.body)
	kind := strings.ToLower(cmp.Or(answer.contentType, sniffed))
	isHTML := strings.HasPrefix(kind, "text/html") || strings.HasPrefix(kind, "application/xhtml")
	switch {
	case len(answer.body) == 0:
		return &page{}, nil
	case !isHTML && !strings.HasPrefix(kind, "text/") && !strings.HasPrefix(sniffed, "text/"):
		return &page{content: string(answer.body), binary: true}, nil
	}
	body := answer.body
	if isHTML || strings.Contains(kind, "charset=") {
		decoded, err := charset.NewReader(bytes.NewReader(body), kind)
		if err != nil {
			return nil, err
		}
		if body, err = io.ReadAll(decoded); err != nil {
			return nil, err
		}
	}
	if isHTML {
		return parseHTML(text.Decode(body))
	}
	return &page{content: strings.Join(text.Lines(text.Decode(body)), "\n")}, nil
}

var (
	unseenTags = strings.Fields("script style noscript template svg iframe")
	blockTags  = strings.Fields(`address article aside blockquote br caption dd details div dl dt figcaption figure footer
		form h1 h2 h3 h4 h5 h6 header hr li main nav ol option p pre section summary table td th tr ul`)
)

// parseHTML gives one line for each block of visible text.
func parseHTML(source string) (*page, error) {
	root, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return nil, err
	}
	var title string
	var lines []string
	var line strings.Builder
	endLine := func() {
		if words := oneLine(line.String()); words != "" {
			lines = append(lines, words)
		}
		line.Reset()
	}
	var walk func(*html.Node)
	walk = func(n *html.Node) {
		hidden := slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "hidden" && a.Val != "until-found" })
		switch {
		case n.Type == html.TextNode:
			line.WriteString(n.Data)
			return
		case n.Type == html.CommentNode, hidden, slices.Contains(unseenTags, n.Data):
			return
		case n.Data == "title" && n.FirstChild != nil:
			title = cmp.Or(title, oneLine(n.FirstChild.Data))
			return
		case slices.Contains(blockTags, n.Data):
			endLine()
			defer endLine()
		}
		for child := range n.ChildNodes() {
			walk(child)
		}
	}
	walk(root)
	endLine()
	return &page{title: title, content: strings.Join(lines, "\n")}, nil
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// cite pins the whole page, or the passages if there are any.
func (p *page) cite(locator string, passages []passage) (evidence.Ref, error) {
	content := p.content
	switch {
	case strings.TrimSpace(content) == "":
		// An empty shell would stay fresh whatever its scripts came to show.
		return evidence.Ref{}, fmt.Errorf("%w: %s shows no text; scripts are not run", evidence.ErrUnavailable, locator)
	case p.binary && len(passages) > 0:
		return evidence.Ref{}, fmt.Errorf("%w: %s is not text, so cite it without a passage", evidence.ErrUnresolved, locator)
	case len(passages) > 0:
		in := newHaystack(content)
		quotes := make([]string, len(passages))
		for i, wanted := range passages {
			if quotes[i] = in.find(wanted); quotes[i] == "" {
				return evidence.Ref{}, fmt.Errorf("%w: the passage %q is not on the page %s", evidence.ErrUnresolved, wanted.start, locator)
			}
		}
		content = strings.Join(quotes, "\n")
	}
	ref := evidence.Ref{Kind: evidence.KindWeb, Locator: locator, Summary: text.Clip(p.title, 200), Hash: evidence.Digest(content)}
	if !p.binary {
		ref.Text = text.Clip(content, longestText)
	}
	return ref, nil
}
