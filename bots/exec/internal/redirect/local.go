package redirect

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"sync"
)

// networks has each of this machine's addresses, with the length of its network.
var networks = sync.OnceValue(func() (prefixes []netip.Prefix) {
	all, _ := net.InterfaceAddrs() // without them, only loopback is local
	for _, addr := range all {
		if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
})

var localAddrs = sync.OnceValue(func() (local []netip.Addr) {
	for _, network := range networks() {
		if !network.Addr().IsLoopback() {
			local = append(local, network.Addr())
		}
	}
	return local
})

// IsLocal reports whether an address is this machine's.
func IsLocal(ip netip.Addr) bool {
	return ip.IsLoopback() || slices.Contains(localAddrs(), ip.WithZone(""))
}

// IsBroadcast reports whether an address stands for all hosts of a network that this machine is on.
func IsBroadcast(ip netip.Addr) bool {
	return ip.Is4() && slices.ContainsFunc(networks(), func(network netip.Prefix) bool {
		hosts := ^uint32(0) >> network.Bits()
		hasBroadcast := hosts > 1 // a network of one or two addresses has none
		return hasBroadcast && network.Contains(ip) && binary.BigEndian.Uint32(ip.AsSlice())&hosts == hosts
	})
}
