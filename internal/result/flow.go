package result

import (
	"cmp"
	"maps"
	"slices"
)

// flowsMax bounds the destinations that a result lists.
const flowsMax = 100

// A Flow is the traffic between the bots and one destination, both ways and from start to end.
type Flow struct {
	// Protocol is udp or tcp. Over TCP, a packet is a write.
	Protocol string `json:"protocol"`
	Address  string `json:"address"`
	Packets  int64  `json:"packets"`
	Bytes    int64  `json:"bytes"`
}

// SumFlows adds up the flows of each destination, and keeps the busiest, in that order.
func SumFlows(flows []Flow) []Flow {
	sums := map[[2]string]Flow{}
	for _, f := range flows {
		key := [2]string{f.Protocol, f.Address}
		f.Packets, f.Bytes = f.Packets+sums[key].Packets, f.Bytes+sums[key].Bytes
		sums[key] = f
	}
	flows = slices.SortedFunc(maps.Values(sums), func(a, b Flow) int {
		return cmp.Or(cmp.Compare(b.Packets, a.Packets), cmp.Compare(a.Address, b.Address), cmp.Compare(a.Protocol, b.Protocol))
	})
	return flows[:min(len(flows), flowsMax)]
}

// JoinLinks gives the Links of two parts of a run together. A part without programs has none.
func JoinLinks(a, b string) string {
	if a == "" || b == "address" {
		return b
	}
	return a
}
