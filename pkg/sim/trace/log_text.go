package trace

import (
	"fmt"
	"regexp"
	"strings"
)

// The fields of a line of text have the names of the same program's JSON.
var (
	envoyFields   = strings.Fields("start_time method path response_code response_flags duration upstream_service_time authority upstream_host upstream_cluster")
	nginxFields   = strings.Fields("time_local request status request_time proxy_upstream_name")
	traefikFields = strings.Fields("StartUTC RequestMethod RequestPath RouterName Duration")
)

// textCells returns the fields of a line in Envoy's form or in one of these, ingress-nginx's and Traefik's, or else none:
//
//	CLIENT - USER [TIME] "REQUEST" STATUS SENT "REFERER" "AGENT" RECEIVED SECONDS [UPSTREAM] ...
//	CLIENT - USER [TIME] "REQUEST" STATUS SENT "REFERER" "AGENT" COUNT "ROUTER" "SERVER" 12ms
func textCells(line string) (names, cells []string) {
	parts := strings.Split(line, `"`)
	if len(parts) < 7 || !strings.HasSuffix(parts[0], "] ") {
		return nil, nil
	}
	request, response, last := strings.Fields(parts[1]), strings.Fields(parts[2]), len(parts)-1
	switch rest, took := strings.Fields(parts[6]), strings.TrimSpace(parts[last]); {
	case len(request) < 2 || len(response) < 2:
	case line[0] == '[':
		return envoyCells(parts, request, response)
	case len(rest) > 2 && startsWithDigit(rest[0]) && strings.Contains(rest[1], ".") && rest[2][0] == '[':
		return nginxFields, []string{bracketed(parts[0]), parts[1], response[0], rest[1], bracketed(rest[2])}
	case last >= 10 && startsWithDigit(took) && strings.TrimLeft(took, digits) == "ms":
		return traefikFields, []string{bracketed(parts[0]), request[0], request[1], parts[last-3], took}
	}
	return nil, nil
}

// envoyCells reads Envoy's and Istio's default. Istio's releases differ in what stands at the dots, and Envoy has no cluster.
//
//	[TIME] "METHOD PATH PROTOCOL" CODE FLAGS ... RECEIVED SENT DURATION UPSTREAM_TIME ... "AUTHORITY" "HOST" CLUSTER ...
func envoyCells(parts, request, response []string) (names, cells []string) {
	last := len(parts) - 1
	cluster, _, _ := strings.Cut(strings.TrimSpace(parts[last]), " ")
	for _, part := range parts[2:last] {
		words := strings.Fields(part)
		if n := len(words); n >= 4 && startsWithDigit(words[n-4]) && startsWithDigit(words[n-3]) {
			return envoyFields, []string{
				bracketed(parts[0]), request[0], request[1], response[0], response[1], words[n-2], words[n-1], parts[last-3], parts[last-1], cluster,
			}
		}
	}
	return nil, nil
}

func bracketed(text string) string {
	return strings.TrimRight(text[strings.LastIndexByte(text, '[')+1:], "] ")
}

var (
	// textLine has a time and several words before any separator, as no header or row of a table does.
	textLine  = regexp.MustCompile(strings.ReplaceAll(`^([^,;|\t]*\d:\d\d:\d\d(,\d+)?W*( +W+){3}|(W+ +){3}[^,;|\t]*\d:\d\d:\d\d\S* |\d{10}W*( +W+)+$)`, "W", `[^,;|\t ]`))
	wordBreak = regexp.MustCompile(`[ =]+`)
)

func askToConvert(line string) error {
	return fmt.Errorf("this is text of no known form. Its words are %s\n"+
		"Make a table of it, with the numbers of the time and the duration for T and D:\n"+
		`    awk -F '%s' -v t=T -v d=D 'BEGIN { print "end,duration_s" } { print $t "," $d }' FILE`+"\n"+
		"Write arrival for end if the time is a request's start, and _ms, _us or _ns for _s if that is the unit",
		columnsOf(wordBreak.Split(line, maxColumns)), wordBreak)
}
