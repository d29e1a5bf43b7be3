"""echo.py PORT udp|tcp sends back all that it gets."""

import socketserver
import sys


class Datagrams(socketserver.BaseRequestHandler):
    def handle(self):
        data, sock = self.request
        print('{"metric": "snapshots", "value": 1, "peer": "%s:%d"}' % self.client_address, flush=True)
        sock.sendto(data, self.client_address)


class Stream(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(65536):
            self.request.sendall(data)


address = ("127.0.0.1", int(sys.argv[1]))
if sys.argv[2] == "udp":
    socketserver.UDPServer(address, Datagrams).serve_forever()
socketserver.ThreadingTCPServer(address, Stream).serve_forever()
