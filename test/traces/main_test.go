package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestARecordedTraceInTheDocumentedFormIsRead(t *testing.T) {
	*folder = t.TempDir()
	text := "TIMESTAMP,ContextTokens,GeneratedTokens,duration\n2024-01-02 10:00:00.1000000,1000,90,3.4\n2024-01-02 10:00:00.7000000,500,30,1.3\n"
	if err := os.WriteFile(filepath.Join(*folder, "llm.csv"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	ours, _, err := recordedRows()[0].Simulate(t.Context())
	if served := ours.LatencySeconds.Mean - ours.WaitSeconds.Mean; err != nil || ours.Requests != 2 || served < 2.34 || served > 2.36 {
		t.Errorf("got %+v, %v; want two requests, of 2.35 s on average", ours.Figures, err)
	}
}
