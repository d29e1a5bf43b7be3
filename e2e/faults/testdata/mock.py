"""The mock game as programs: mock.py client|server udp|tcp|http MANNER, with talker_test.go's manner as JSON."""

import json
import os
import random
import select
import socket
import sys
import time

NEVER = float("inf")
role, protocol, raw = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
frozen = [(s["From"] / 1e9, s["Until"] / 1e9) for s in raw.pop("Frozen") or []]
deaf, answers, seats, at_random = (raw.pop(key) for key in ("Deaf", "Answers", "Seats", "Random"))
m = {key: value / 1e9 for key, value in raw.items()}
address = os.environ["LOADBOT_HOST"], int(os.environ["LOADBOT_PORT"])
random.seed(os.environ.get("LOADBOT_BOT_SEED"))
start = time.monotonic()


def now():
    return time.monotonic() - start


def wait(sockets, due):
    """Returns the sockets that can be read, at due at the latest. Here the program freezes or exits."""
    exit_at = m["ExitAt"] or NEVER
    due = min([due, exit_at, now() + 1] + [begin for begin, _ in frozen if begin > now()])
    ready = select.select(sockets, [], [], max(due - now(), 0) + 1e-6)[0]
    if now() >= exit_at:
        os._exit(7)
    for begin, end in frozen:
        if begin <= now() < end:
            time.sleep(min(end - now(), 3600))
            while deaf and (ready := select.select(sockets, [], [], 0)[0]):
                ready[0].recv(4096)
    return ready


class Talker:
    def __init__(self, met):
        self.met, self.own, self.answer, self.retry = False, NEVER, NEVER, now()
        if met:
            self.meet()
            self.retry = now()

    def meet(self):
        self.met, self.heard, self.loaded, self.retry = True, now(), now() + m["Load"], NEVER
        if m["Every"]:
            self.own = self.loaded + m["Every"]

    def hear(self):
        if not self.met:
            self.meet()
        self.heard = now()
        if answers and self.answer == NEVER:
            self.answer, self.retry = max(now(), self.loaded) + random.uniform(m["ThinkMin"], m["ThinkMax"]), NEVER

    def due(self):
        return min(self.own, self.answer, self.retry)

    def speak(self):
        sends = min(self.answer, self.retry) <= now()
        if self.answer <= now():
            self.answer = NEVER
        if self.retry <= now():
            self.retry = NEVER
        if self.own <= now():
            self.own = max(self.own + m["Every"], now() + m["Every"] / 2)
            if at_random:
                self.own = now() + 0.001 + random.expovariate(1 / m["Every"])
            sends = sends or not m["Burst"] or now() % m["BurstEvery"] < m["Burst"]
        if sends and (m["Retry"] or not self.met):
            self.retry = now() + (m["Retry"] if self.met else 0.3)
        return sends


def read(conn):
    try:
        return conn.recv(4096)
    except OSError:
        return b""


def write(conn, data):
    try:
        conn.send(data)
    except OSError:
        pass  # the next read tells


def rest(length):
    until = now() + length
    while now() < until:
        wait([], until)


def client():
    print('{"metric": "snapshots", "value": 0}')
    rest(m["Boot"])
    talker = Talker(met=False)
    while True:
        with socket.socket(type=socket.SOCK_DGRAM if protocol == "udp" else socket.SOCK_STREAM) as conn:
            conn.connect(address)
            if protocol == "http":
                write(conn, b"GET /state HTTP/1.1\r\n\r\n")
                while not wait([conn], NEVER) or read(conn):
                    pass
            else:
                converse(conn, talker)
        rest(m["Every"] if protocol == "http" else 0.2)


def converse(conn, talker):
    talker.retry = now()
    while True:
        if wait([conn], talker.due()):
            if not read(conn):
                return
            talker.hear()
        if talker.speak():
            write(conn, b"x")


def serve_udp():
    conn, players = socket.socket(type=socket.SOCK_DGRAM), {}
    conn.bind(address)
    while True:
        if wait([conn], min((t.due() for t in players.values()), default=NEVER)):
            peer = conn.recvfrom(4096)[1]
            if peer in players:
                players[peer].hear()
            elif not seats or sum(now() - t.heard < 0.4 for t in players.values()) < seats:
                players[peer] = Talker(met=True)
        for peer, talker in players.items():
            if talker.speak():
                conn.sendto(b"x", peer)


def serve_tcp():
    listener, players, kicks = socket.create_server(address), {}, {}
    while True:
        for conn in wait([listener, *kicks], min([t.due() for t in players.values()] + list(kicks.values()), default=NEVER)):
            if conn is listener:
                conn = listener.accept()[0]
                conn.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                kicks[conn] = now() + (m["KickAfter"] or NEVER)
            elif not read(conn):
                kicks[conn] = 0
            elif protocol == "http":
                status = b"503 Service Unavailable" if 0 < m["RefuseFrom"] <= now() else b"200 OK"
                write(conn, b"HTTP/1.1 " + status + b"\r\nConnection: close\r\n\r\n")
                kicks[conn] = 0
            elif conn in players:
                players[conn].hear()
            else:
                players[conn] = Talker(met=True)
        for conn in [conn for conn, at in kicks.items() if at <= now()]:
            conn.close()
            kicks.pop(conn)
            players.pop(conn, None)
        for conn, talker in players.items():
            if talker.speak():
                write(conn, b"x")


client() if role == "client" else serve_udp() if protocol == "udp" else serve_tcp()
