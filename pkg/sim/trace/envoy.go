package trace

import "strings"

// envoyFields are those of a line of text that are read, by the names that Istio's JSON gives them.
var envoyFields = []string{
	"start_time", "method", "path", "response_code", "response_flags", "duration", "upstream_service_time", "authority", "upstream_host", "upstream_cluster",
}

// envoyCells returns the envoyFields of a line in Envoy's or Istio's default format, and nil for any other:
//
//	[TIME] "METHOD PATH PROTOCOL" CODE FLAGS ... RECEIVED SENT DURATION UPSTREAM_TIME ... "AUTHORITY" "HOST" CLUSTER ...
//
// Istio's releases differ in what stands at the dots, and Envoy has no cluster.
func envoyCells(line string) []string {
	parts := strings.Split(line, `"`)
	if len(parts) < 7 || !strings.HasPrefix(line, "[") || !strings.HasSuffix(parts[0], "] ") {
		return nil
	}
	request, response, last := strings.Fields(parts[1]), strings.Fields(parts[2]), len(parts)-1
	if len(request) < 2 || len(response) < 2 {
		return nil
	}
	cluster, _, _ := strings.Cut(strings.TrimSpace(parts[last]), " ")
	for _, part := range parts[2:last] {
		words := strings.Fields(part)
		if n := len(words); n >= 4 && startsWithDigit(words[n-4]) && startsWithDigit(words[n-3]) {
			return []string{
				strings.Trim(parts[0], "[] "), request[0], request[1], response[0], response[1], words[n-2], words[n-1], parts[last-3], parts[last-1], cluster,
			}
		}
	}
	return nil
}
