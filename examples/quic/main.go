// Quic is loadbot with a driver for Drift over QUIC's datagrams, through quic-go.
package main

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"sync"

	"example.com/goserver/bot"
	"example.com/goserver/game"
	"github.com/quic-go/quic-go"

	"github.com/loadbot-project/loadbot"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/funcs"
)

func main() { loadbot.Main(drift) }

var drift = funcs.Driver("drift-quic", func(settings driver.Settings) (funcs.Game, error) {
	play := func(ctx context.Context, b *funcs.Bot) error {
		socket, server := b.DialPacket()
		// The example's server makes up its certificate, so there is nothing to check it against.
		conn, err := quic.Dial(ctx, socket, server, &tls.Config{NextProtos: protocols, InsecureSkipVerify: true}, config)
		if err != nil {
			return err
		}
		return bot.Play(ctx, b, datagrams{conn}, settings.Server.Tick)
	}
	return funcs.Game{Serve: serve, Systems: game.Systems, Play: play, Metrics: bot.Metrics, Keys: bot.Keys}, nil
})

var (
	protocols = []string{"drift"}
	config    = &quic.Config{EnableDatagrams: true}
)

// datagrams makes each Read and Write one of a connection's datagrams.
type datagrams struct{ *quic.Conn }

func (d datagrams) Read(p []byte) (int, error) {
	message, err := d.ReceiveDatagram(context.Background())
	return copy(p, message), err
}

func (d datagrams) Write(p []byte) (int, error) { return len(p), d.SendDatagram(p) }
func (d datagrams) Close() error                { return d.CloseWithError(0, "") }

func serve(ctx context.Context, server *funcs.Server) error {
	certificate, err := selfSigned()
	if err != nil {
		return err
	}
	socket, err := server.ListenPacket()
	if err != nil {
		return err
	}
	transport := &quic.Transport{Conn: socket}
	listener, err := transport.Listen(&tls.Config{NextProtos: protocols, Certificates: []tls.Certificate{certificate}}, config)
	if err != nil {
		return err
	}
	var world game.World
	var running sync.WaitGroup
	defer running.Wait()
	defer transport.Close()
	running.Go(func() { world.Run(ctx, server.Settings.Server.Tick, server.NewTicks()) })
	for {
		conn, err := listener.Accept(ctx)
		if err != nil {
			return err
		}
		running.Go(func() { world.ServeConn(datagrams{conn}) })
	}
}

func selfSigned() (tls.Certificate, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, err
}
