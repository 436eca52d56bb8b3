package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zricethezav/gitleaks/v8/detect"

	"github.com/craik-sdk/craik-go/evidence/redact"
)

// BenchmarkRedactorAgainstGitleaks gives both the same files, in turn, on one
// goroutine. The files are the Go toolchain's net/http and crypto/tls, which
// speak of keys and passwords far more than most code, and go/types, which
// does not. Building the gitleaks detector is not counted.
func BenchmarkRedactorAgainstGitleaks(b *testing.B) {
	root, err := exec.CommandContext(b.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	detector, err := detect.NewDetectorDefaultConfig()
	if err != nil {
		b.Fatal(err)
	}
	redactor := redact.New()

	for _, pkg := range []string{"net/http", "crypto/tls", "go/types"} {
		b.Run(pkg, func(b *testing.B) {
			files, size := readSource(b, filepath.Join(strings.TrimSpace(string(root)), "src", pkg))
			var ours, theirs time.Duration
			for b.Loop() {
				for _, file := range files {
					start := time.Now()
					redactor.String(file)
					between := time.Now()
					detector.DetectString(file)
					ours, theirs = ours+between.Sub(start), theirs+time.Since(between)
				}
			}
			megabytes := float64(size) * float64(b.N) / 1e6
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(megabytes/ours.Seconds(), "redact-MB/s")
			b.ReportMetric(megabytes/theirs.Seconds(), "gitleaks-MB/s")
			b.ReportMetric(theirs.Seconds()/ours.Seconds(), "times-faster")
		})
	}
}

func readSource(b *testing.B, dir string) (files []string, size int) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil || len(paths) == 0 {
		b.Fatalf("no Go files in %s: %v", dir, err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		files, size = append(files, string(data)), size+len(data)
	}
	return files, size
}
