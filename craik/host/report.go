package host

import (
	"context"
	"os"

	"github.com/craik-sdk/craik-go/craik/report"
	"github.com/craik-sdk/craik-go/internal/home"
	"github.com/craik-sdk/craik-go/internal/privatefile"
)

// Report is [report.BuildTrusting] with the signers whom the user trusts, and the user's own key.
// It makes no key, and for an agent it reads none.
func (h *Host) Report(ctx context.Context, id string) (*report.Report, error) {
	trust, err := Trust(ctx, h.Runtime.Repo().Root(), "", &h.opts)
	h.warn(err) // The page then says whose signature was not checked.
	if _, err := os.Stat(home.Dir(h.Runtime.Home()).SigningKeyFile()); err == nil && h.Runtime.Actor().IsUser() {
		own, err := Signer(ctx, &h.opts)
		if h.warn(err); err == nil {
			trust = trust.With(own)
		}
	}
	return report.BuildTrusting(ctx, h.Runtime, id, trust)
}

// SaveReport keeps a report's HTML page in the home, where only the user can read it
// and a purge removes it, and returns its path. id is [report.Report.ID].
func (h *Host) SaveReport(id string, page []byte) (string, error) {
	path := home.Dir(h.Runtime.Home()).RunFile(id, home.ReportFile)
	return path, privatefile.Write(path, page)
}
