package engine

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestASleeperLearnsThatAnUnheardActivatorIsWellAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 0, nil)
		p := api.start(true)
		p.SetUnwell(true)
		p.SetUnheard(true)
		time.Sleep(time.Hour)
		api.wantReplicas(0)
		p.SetUnwell(false)
		time.Sleep(16 * time.Second)
		api.wantReplicas(1)
	})
}
