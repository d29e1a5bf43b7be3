//go:build !linux

package transport

func (n udpNetwork) NewStation() (Station, error) { return newPortableStation(n.clock), nil }
