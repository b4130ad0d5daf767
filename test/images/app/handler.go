package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/gorilla/websocket"
)

// identity is the answer to every request. Limits are in millicores, and 0 is none.
type identity struct {
	Pod           string    `json:"pod"`
	Revision      string    `json:"revision"`
	Started       time.Time `json:"started"`
	Listening     time.Time `json:"listening"`
	StartCPULimit int64     `json:"startCPULimit"`
	CPULimit      int64     `json:"cpuLimit"`
}

func (id *identity) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/metrics" {
		serveMetrics(w, r)
		return
	}
	if websocket.IsWebSocketUpgrade(r) {
		id.echo(w, r)
		return
	}
	query := r.URL.Query()
	sleepFor, sleepErr := time.ParseDuration(cmp.Or(query.Get("sleep"), "0"))
	cpuTime, cpuErr := time.ParseDuration(cmp.Or(query.Get("cpu"), "0"))
	burnFor, burnErr := time.ParseDuration(cmp.Or(query.Get("burn"), "0"))
	turnFor, turnErr := time.ParseDuration(cmp.Or(query.Get("turn"), "0"))
	millicores, shareErr := strconv.Atoi(cmp.Or(query.Get("millicores"), "1000"))
	if err := errors.Join(sleepErr, cpuErr, burnErr, turnErr, shareErr, setJobs(r)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	if query.Has("dial") {
		conn, err := net.DialTimeout("tcp", query.Get("dial"), 2*time.Second)
		if err != nil {
			http.Error(w, err.Error(), http.StatusFailedDependency)
			return
		}
		conn.Close()
	}

	if query.Has("hang") && query.Get("hang") == id.Revision {
		<-r.Context().Done()
		return
	}

	hold := query.Has("hold")
	if hold {
		id.answer(w)
		_ = http.NewResponseController(w).Flush() // A client that has gone ends the context too.
	}
	sleep(r.Context(), sleepFor)
	takeTurn(r.Context(), turnFor)
	compute(r.Context(), cpuTime)
	burn(r.Context(), burnFor, millicores)
	if hold {
		<-r.Context().Done()
		return
	}
	id.answer(w)
}

func (id *identity) answer(w http.ResponseWriter) {
	now := *id
	now.CPULimit = cpuLimit()
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(now) // Nobody is left to tell.
}

// echo serves a websocket until the client closes it.
func (id *identity) echo(w http.ResponseWriter, r *http.Request) {
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered.
	}
	defer conn.Close()
	for err = conn.WriteJSON(id); err == nil; {
		var (
			kind    int
			message []byte
		)
		if kind, message, err = conn.ReadMessage(); err == nil {
			err = conn.WriteMessage(kind, message)
		}
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
