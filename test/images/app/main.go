// App is the workload of the end-to-end tests and the demo. It answers every request with one line of
// JSON about itself, after doing what the query asks:
//
//	?sleep=DURATION   wait
//	?cpu=DURATION     compute for that much CPU time, which takes longer under a limit or beside other requests
//	?burn=DURATION    keep a core busy; with &millicores=N, only that share of it
//	?dial=HOST:PORT   connect there, and answer with the error if that fails
//	?hold             send the answer first, and keep the request open until the client hangs up
//	?hang=REVISION    never answer, if it is that Revision
//	?jobs=N           set the gauge app_jobs, which /metrics serves
//	?metrics=FAULT    make /metrics "hang", give "nan", or be "ok" again
//
// On a websocket it sends the same JSON, and then echoes each message.
//
// Its environment shapes its start:
//
//	START_DELAY=DURATION   wait before listening
//	START_WORK=N           compute N million hashes before listening, which takes longer with less CPU
//	START_CRASH=true       exit with an error
//	NEVER_READY=true       run, but never listen
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

func main() {
	self := identity{
		Pod: os.Getenv("HOSTNAME"), Revision: os.Getenv("K_REVISION"),
		Started: time.Now(), StartCPULimit: cpuLimit(),
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()

	server := &http.Server{Addr: ":" + cmp.Or(os.Getenv("PORT"), "8080"), Handler: &self, ReadHeaderTimeout: time.Minute}
	go func() {
		if err := start(); err != nil {
			log.Fatal(err)
		}
		self.Listening = time.Now()
		if err := server.ListenAndServe(); ctx.Err() == nil {
			log.Fatal(err)
		}
	}()

	<-ctx.Done()
	if err := server.Shutdown(context.Background()); err != nil {
		log.Print(err)
	}
}

func start() error {
	delay, err := time.ParseDuration(cmp.Or(os.Getenv("START_DELAY"), "0"))
	if err != nil {
		return fmt.Errorf("START_DELAY: %w", err)
	}
	millions, err := strconv.ParseFloat(cmp.Or(os.Getenv("START_WORK"), "0"), 64)
	if err != nil {
		return fmt.Errorf("START_WORK: %w", err)
	}
	time.Sleep(delay)
	work(int(millions * 1e6))
	if crash := os.Getenv("START_CRASH"); crash == "true" {
		return fmt.Errorf("crashing, because START_CRASH is %s", crash)
	}
	if os.Getenv("NEVER_READY") == "true" {
		select {}
	}
	return nil
}
