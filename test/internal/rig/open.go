package rig

import "context"

// Open sends one request and returns when it ends, calling answered as soon as the reply has come. It never
// fails the test, so any goroutine may call it, once Host has been called.
func (s *Service) Open(ctx context.Context, query string, answered func(Reply)) error {
	return send(ctx, s.rig.Ingress, s.host, query, answered)
}
