// Pion is loadbot with a driver for Drift over a WebRTC data channel, through pion/webrtc.
// Each end gives pion its one socket as an ICE mux, so that all packets cross the bot's link.
package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"example.com/goserver/bot"
	"example.com/goserver/game"
	"github.com/pion/ice/v4"
	"github.com/pion/webrtc/v4"

	"github.com/loadbot-project/loadbot"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/funcs"
)

func main() { loadbot.Main(drift) }

var drift = funcs.Driver("drift-pion", func(settings driver.Settings) (funcs.Game, error) {
	play := func(ctx context.Context, b *funcs.Bot) error {
		socket, _ := b.DialPacket()
		mux := webrtc.NewICEUDPMux(nil, socket)
		defer mux.Close()
		p, err := newPeer(mux, false)
		if err != nil {
			return err
		}
		defer p.GracefulClose()
		if err := p.call(ctx, b); err != nil {
			return err
		}
		channel, err := p.awaitChannel(ctx)
		if err != nil {
			return err
		}
		return bot.Play(ctx, b, channel, settings.Server.Tick)
	}
	return funcs.Game{Serve: serve, Systems: game.Systems, Play: play, Streams: true, Metrics: bot.Metrics, Keys: bot.Keys}, nil
})

// A peer is a connection with one data channel, which may lose and reorder messages as UDP does.
type peer struct {
	*webrtc.PeerConnection
	channel *webrtc.DataChannel
	opened  chan struct{}
}

func newPeer(mux ice.UDPMux, isServer bool) (*peer, error) {
	var settings webrtc.SettingEngine
	settings.SetICEUDPMux(mux)
	settings.SetLite(isServer)
	settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4})
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	settings.DetachDataChannels()
	conn, err := webrtc.NewAPI(webrtc.WithSettingEngine(settings)).NewPeerConnection(webrtc.Configuration{})
	if err != nil {
		return nil, err
	}
	channel, err := conn.CreateDataChannel("drift", &webrtc.DataChannelInit{
		Negotiated: new(true), ID: new(uint16(0)), Ordered: new(false), MaxRetransmits: new(uint16(0)),
	})
	if err != nil {
		conn.Close()
		return nil, err
	}
	p := &peer{conn, channel, make(chan struct{})}
	channel.OnOpen(func() { close(p.opened) })
	return p, nil
}

// describe returns an offer or an answer, with the peer's address in it.
func (p *peer) describe(description webrtc.SessionDescription, err error) (string, error) {
	gathered := webrtc.GatheringCompletePromise(p.PeerConnection)
	if err == nil {
		err = p.SetLocalDescription(description)
	}
	if err != nil {
		return "", err
	}
	<-gathered
	return p.LocalDescription().SDP, nil
}

func (p *peer) accept(kind webrtc.SDPType, from io.Reader) error {
	sdp, err := io.ReadAll(io.LimitReader(from, 1<<16))
	if err != nil {
		return err
	}
	return p.SetRemoteDescription(webrtc.SessionDescription{Type: kind, SDP: string(sdp)})
}

// call signals over HTTP, which crosses the bot's link too.
func (p *peer) call(ctx context.Context, b *funcs.Bot) error {
	offer, err := p.describe(p.CreateOffer(nil))
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+b.Addr(), strings.NewReader(offer))
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DialContext: b.DialContext, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the offer was answered with %s", response.Status)
	}
	return p.accept(webrtc.SDPTypeAnswer, response.Body)
}

func (p *peer) answer(offer io.Reader) (string, error) {
	if err := p.accept(webrtc.SDPTypeOffer, offer); err != nil {
		return "", err
	}
	return p.describe(p.CreateAnswer(nil))
}

func (p *peer) awaitChannel(ctx context.Context) (io.ReadWriteCloser, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-p.opened:
	}
	channel, err := p.channel.Detach()
	return closesPeer{channel, p}, err
}

// closesPeer ends a Read at once, where closing the channel alone would wait for the far end.
type closesPeer struct {
	io.ReadWriter
	io.Closer
}

func serve(ctx context.Context, server *funcs.Server) error {
	socket, err := server.ListenPacket()
	if err != nil {
		return err
	}
	mux := webrtc.NewICEUDPMux(nil, socket)
	defer mux.Close()
	listener, err := server.Listen()
	if err != nil {
		return err
	}
	var world game.World
	go world.Run(ctx, server.Settings.Server.Tick, server.NewTicks())
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, err := newPeer(mux, true)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		context.AfterFunc(ctx, func() { p.Close() })
		answer, err := p.answer(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, answer) // A bot that has gone never opens its channel.
		go func() {
			if channel, err := p.awaitChannel(ctx); err == nil {
				world.ServeConn(channel)
			}
		}()
	}))
}
