package transport

import (
	"bytes"
	"io"
	"net/netip"
)

// A LocalStream is the Stream of a client that lives on the poller's own goroutine.
// Having no socket and no goroutine, it works on the virtual clock too.
type LocalStream struct {
	// OnData takes what the server has sent, which is only valid during the call. OnEnd
	// says that no more will come. Neither is called once the client has called End.
	OnData func([]byte)
	OnEnd  func()

	poller *Poller
	ready  func()
	out    bytes.Buffer
	// posted says that the next Poll calls ready.
	posted, clientEnded, serverEnded bool
}

// Attach makes the stream the poller's.
func (p *Poller) Attach(s *LocalStream) { s.poller = p }

// Send is the client's write.
func (s *LocalStream) Send(data []byte) {
	s.out.Write(data)
	s.notify()
}

// End is the client's close. What it has sent goes first.
func (s *LocalStream) End() {
	s.clientEnded = true
	s.notify()
}

func (s *LocalStream) notify() {
	if s.posted || s.ready == nil {
		return
	}
	s.posted = true
	s.poller.Post(func() {
		s.posted = false
		s.ready()
	})
}

// Notify is a Stream's.
func (s *LocalStream) Notify(ready func()) { s.ready = ready }

func (s *LocalStream) Read(p []byte) (int, error) {
	if s.out.Len() == 0 && s.clientEnded {
		return 0, io.EOF
	}
	return copy(p, s.out.Next(len(p))), nil
}

func (s *LocalStream) Write(p []byte) (int, error) {
	if !s.clientEnded {
		s.OnData(p)
	}
	return len(p), nil
}

// CloseWrite is a Stream's.
func (s *LocalStream) CloseWrite() bool {
	if !s.clientEnded && !s.serverEnded {
		s.serverEnded = true
		s.OnEnd()
	}
	return true
}

// Close is a Stream's.
func (s *LocalStream) Close(bool) { s.CloseWrite() }

// Addr is never valid.
func (*LocalStream) Addr() netip.AddrPort { return netip.AddrPort{} }
