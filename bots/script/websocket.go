package script

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/dop251/goja"
	"github.com/gobwas/ws"
	"golang.org/x/net/http/httpguts"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

const (
	messageBytesMax  = 16 << 20
	responseBytesMax = 64 << 10
	notWebSocket     = "server broke the WebSocket protocol"
)

var defaultPorts = map[string]string{"ws": "80", "wss": "443"}

// webSocket is bot.webSocket. A URL with no host is on the bot's own server.
func (b *bot) webSocket(c goja.FunctionCall) goja.Value {
	text := optionalText(c.Argument(0))
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "" && defaultPorts[u.Scheme] == "" {
		b.js.throw("%s is neither a path nor a URL that begins with ws:// or wss://", units.Quote(text))
	}
	address := ""
	if u.Host != "" {
		address = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme], "80"))
	}
	u.Host, u.Path = cmp.Or(u.Host, b.serverName()), "/"+strings.TrimPrefix(u.Path, "/")
	header := b.js.readHeader(c.Argument(1))
	to, s := b.find(address), b.newSocket()

	w := &webSocket{above: s, masks: b.masks}
	if u.Scheme == "wss" {
		w.below = dialTLS(u.Hostname(), w, func(above handler) conn { return b.dial(to, above) })
	} else {
		w.below = b.dial(to, w)
	}
	w.request(u, header)
	return s.open(w)
}

// readHeader reads a WebSocket's options.
func (r *runtime) readHeader(v goja.Value) http.Header {
	header := http.Header{}
	if isAbsent(v) {
		return header
	}
	add := func(name, value string) {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			r.throw("the header %s has a character that HTTP does not allow", units.Quote(name))
		}
		header.Set(name, value)
	}
	options := r.object(v, "a WebSocket's options")
	if given := options.Get("headers"); !isAbsent(given) {
		headers := r.object(given, "a WebSocket's headers")
		for _, name := range headers.Keys() {
			add(name, headers.Get(name).String())
		}
	}
	if protocols := optionalText(options.Get("protocols")); protocols != "" {
		add("Sec-WebSocket-Protocol", protocols) // An array's text has commas between its items.
	}
	return header
}

// A webSocket is the client's side of RFC 6455, with no extensions.
type webSocket struct {
	above handler
	below conn
	masks *rand.Rand

	isOpen, isClosed bool
	// unsent has the frames that wait for the server's answer to the request, and unread what is no whole frame yet.
	unsent, unread bytes.Buffer
	// message has the fragments so far.
	message []byte
	isText  bool
}

func (w *webSocket) request(u *url.URL, header http.Header) {
	key := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, w.masks.Uint64()), w.masks.Uint64())
	host := cmp.Or(header.Get("Host"), u.Host)
	header.Del("Host")
	header.Set("Upgrade", "websocket")
	header.Set("Connection", "Upgrade")
	header.Set("Sec-WebSocket-Version", "13")
	header.Set("Sec-WebSocket-Key", base64.StdEncoding.EncodeToString(key))
	var request bytes.Buffer
	fmt.Fprintf(&request, "GET %s HTTP/1.1\r\nHost: %s\r\n", strings.ReplaceAll(u.RequestURI(), " ", "%20"), host)
	_ = header.Write(&request) // A buffer takes everything.
	request.WriteString("\r\n")
	w.below.send(request.Bytes(), false)
}

func (w *webSocket) send(data []byte, text bool) {
	if text {
		w.sendFrame(ws.NewTextFrame(data))
	} else {
		w.sendFrame(ws.NewBinaryFrame(data))
	}
}

func (w *webSocket) sendFrame(frame ws.Frame) {
	var mask [4]byte
	binary.BigEndian.PutUint32(mask[:], w.masks.Uint32())
	_ = ws.WriteFrame(&w.unsent, ws.MaskFrameWith(frame, mask)) // A buffer takes everything.
	w.flush()
}

func (w *webSocket) flush() {
	if w.isOpen && !w.isClosed && w.unsent.Len() > 0 {
		w.below.send(w.unsent.Next(w.unsent.Len()), false)
	}
}

func (w *webSocket) close() {
	w.sendFrame(ws.NewCloseFrame(ws.NewCloseFrameBody(ws.StatusNormalClosure, "")))
	w.isClosed = true
	w.below.close()
}

// opened waits for the server's answer instead.
func (*webSocket) opened() {}

func (w *webSocket) closed(reason string) {
	if !w.isClosed {
		w.close()
		w.above.closed(reason)
	}
}

func (w *webSocket) received(data []byte, _ bool) {
	w.unread.Write(data)
	if !w.isOpen {
		w.readResponse()
	}
	for w.isOpen && !w.isClosed {
		frame, whole := w.readFrame()
		if !whole {
			return
		}
		w.take(frame)
	}
}

func (w *webSocket) readResponse() {
	head, _, whole := bytes.Cut(w.unread.Bytes(), []byte("\r\n\r\n"))
	if !whole && len(head) < responseBytesMax {
		return
	}
	response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(w.unread.Next(len(head)+4))), nil)
	switch {
	case err != nil:
		w.closed(notWebSocket)
	case response.StatusCode != http.StatusSwitchingProtocols:
		w.closed(fmt.Sprint("server answered HTTP ", response.StatusCode))
	default:
		w.isOpen = true
		w.flush()
		w.above.opened()
	}
}

func (w *webSocket) readFrame() (frame ws.Frame, whole bool) {
	rest := bytes.NewReader(w.unread.Bytes())
	header, err := ws.ReadHeader(rest)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
	case err != nil || header.Masked || header.Rsv != 0 || header.OpCode.IsReserved():
		w.closed(notWebSocket)
	case header.Length > int64(messageBytesMax-len(w.message)):
		w.closed("server sent a message of over 16 MiB")
	case header.Length <= int64(rest.Len()):
		w.unread.Next(w.unread.Len() - rest.Len())
		return ws.Frame{Header: header, Payload: w.unread.Next(int(header.Length))}, true
	}
	return frame, false
}

func (w *webSocket) take(frame ws.Frame) {
	switch frame.Header.OpCode {
	case ws.OpPong:
	case ws.OpPing:
		w.sendFrame(ws.NewPongFrame(frame.Payload))
	case ws.OpClose:
		code, _ := ws.ParseCloseFrameData(frame.Payload)
		w.closed(fmt.Sprint("server closed the WebSocket with code ", cmp.Or(code, ws.StatusNoStatusRcvd)))
	default:
		if frame.Header.OpCode != ws.OpContinuation {
			w.isText = frame.Header.OpCode == ws.OpText
		}
		w.message = append(w.message, frame.Payload...)
		if frame.Header.Fin {
			w.above.received(w.message, w.isText)
			w.message = nil
		}
	}
}
