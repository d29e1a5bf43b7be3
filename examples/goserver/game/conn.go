package game

import "io"

// unsentMax is how many snapshots wait for a slow connection. Later ones are left out.
const unsentMax = 16

// ServeConn seats the player at the far end of a connection, on which each Read
// and Write is one message. It closes the connection when they have gone.
func (w *World) ServeConn(conn io.ReadWriteCloser) {
	unsent := make(chan [SnapshotBytes]byte, unsentMax)
	player := w.NewPlayer(func(snapshot []byte) {
		select {
		case unsent <- [SnapshotBytes]byte(snapshot):
		default:
		}
	})
	go func() {
		for snapshot := range unsent {
			_, _ = conn.Write(snapshot[:]) // the next Read tells of a broken connection
		}
	}()
	defer conn.Close()
	defer close(unsent)
	for message := make([]byte, 1200); ; {
		if n, _ := conn.Read(message); !player.Receive(message[:n]) {
			return
		}
	}
}
