package netem_test

import (
	"fmt"
	"log"
	"time"

	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/netem"
)

// A link decides each packet's fate, and a queue holds the packets until they are due.
func ExampleNetwork_Links() {
	network, err := networks.Parse("{rtt: 80ms, events: [{from: 1s, for: 1s, loss: 100%}]}", networks.Scope{})
	if err != nil {
		log.Fatal(err)
	}
	up, _ := network.Links(1)
	queue := netem.NewQueue[int](16)
	for i := range 3 {
		queue.Put(up.Send(time.Duration(i)*time.Second, 5), i, []byte("input"))
	}
	for queue.Len() > 0 {
		packet, _ := queue.Pop(queue.Next())
		fmt.Println("packet", packet.Tag, "arrives at", packet.Due)
	}
	// Output:
	// packet 0 arrives at 40ms
	// packet 2 arrives at 2.04s
}
