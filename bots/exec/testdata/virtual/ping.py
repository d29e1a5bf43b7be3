"""ping.py PORT udp|tcp select|threads|asyncio measures the round trip ten times a second."""

import asyncio
import queue
import select
import socket
import struct
import sys
import threading
import time

sock = socket.socket(type=socket.SOCK_DGRAM if sys.argv[2] == "udp" else socket.SOCK_STREAM)
sock.connect(("127.0.0.1", int(sys.argv[1])))


def ping():
    sock.send(struct.pack("d", time.perf_counter()))


def report(data):
    print('{"metric": "rtt", "value": %f}' % ((time.perf_counter() - struct.unpack("d", data)[0]) * 1000), flush=True)


def with_select():
    while True:
        ping()
        due = time.monotonic() + 0.1
        while select.select([sock], [], [], max(due - time.monotonic(), 0))[0]:
            report(sock.recv(8))


def with_threads():
    answers = queue.Queue()

    def receive():
        while True:
            answers.put(sock.recv(8))

    def send():
        while not threading.Event().wait(0.1):
            ping()

    threading.Thread(target=receive).start()
    threading.Thread(target=send).start()
    while True:
        report(answers.get(timeout=60))


async def with_asyncio():
    asyncio.get_running_loop().add_reader(sock, lambda: report(sock.recv(8)))
    while True:
        ping()
        await asyncio.sleep(0.1)


{"select": with_select, "threads": with_threads, "asyncio": lambda: asyncio.run(with_asyncio())}[sys.argv[3]]()
