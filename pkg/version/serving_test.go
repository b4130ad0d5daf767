package version

import "testing"

func TestServingTooOld(t *testing.T) {
	for label, want := range map[string]bool{
		"1.20.3": true, "v1.20.0": true, "1.9.0": true, "0.26.0": true,
		"1.21.0": false, "1.21": false, "1.21.0-rc.1": false, "1.100.0": false, "2.0.0": false,
		"devel": false, "": false, "20260301-0a1b2c3": false,
	} {
		if got := ServingTooOld(label); got != want {
			t.Errorf("%q: too old is %t, want %t", label, got, want)
		}
	}
}
