package annotation

import "testing"

func TestShadowed(t *testing.T) {
	for value, want := range map[string]bool{"true": true, "True": true, "yes": true, "false": false, "OFF": false, "": false, "maybe": false} {
		if got := Shadowed(map[string]string{ShadowKey: value}, Defaults{}); got != want {
			t.Errorf("Shadowed(%q) = %v, want %v", value, got, want)
		}
	}
}

func TestReviewInShadow(t *testing.T) {
	checkReviews(t, map[string]review{
		"our keys count":         {set: values{"headroom-shadow": "true", "scale-buffer": "2"}},
		"so do the KPA's":        {set: values{"headroom-shadow": "true", "panic-window-percentage": "5"}},
		"and another class's":    {set: values{"headroom-shadow": "true", "class": "keda", "metric": "lag", "prometheus-query": "up"}},
		"a bad value of ours":    {values{"headroom-shadow": "true", "scale-buffer": "two"}, BadValue, "scale-buffer"},
		"a misspelt key":         {values{"headroom-shadow": "true", "scale-bufer": "2"}, Misspelt, "scale-buffer"},
		"turned off":             {values{"headroom-shadow": "false", "scale-buffer": "2"}, NoEffect, "has no effect on the class"},
		"neither true nor false": {values{"headroom-shadow": "maybe"}, BadValue, `"true" or "false"`},
		"on our own class":       {values{"headroom-shadow": "true", "class": Class}, NoEffect, "scales this Revision itself"},
	})
}
