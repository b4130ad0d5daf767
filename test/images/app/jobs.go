package main

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
)

// jobs is the app's own gauge: work that goes on after the request that brought it.
var jobs struct {
	count atomic.Int64
	// fault is how the metrics endpoint misbehaves, if it does.
	fault atomic.Pointer[string]
}

// setJobs applies ?jobs and ?metrics.
func setJobs(r *http.Request) error {
	query := r.URL.Query()
	if query.Has("metrics") {
		fault := query.Get("metrics")
		jobs.fault.Store(&fault)
	}
	if !query.Has("jobs") {
		return nil
	}
	count, err := strconv.ParseInt(query.Get("jobs"), 10, 64)
	if err == nil {
		jobs.count.Store(count)
	}
	return err
}

func serveMetrics(w http.ResponseWriter, r *http.Request) {
	value := strconv.FormatInt(jobs.count.Load(), 10)
	if fault := jobs.fault.Load(); fault != nil {
		switch *fault {
		case "hang":
			<-r.Context().Done()
		case "nan":
			value = "NaN"
		}
	}
	fmt.Fprintf(w, "# HELP app_jobs Jobs in hand.\n# TYPE app_jobs gauge\napp_jobs{queue=\"main\"} %s\n", value)
	writeTurns(w)
}
