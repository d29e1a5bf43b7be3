"""burst.py PORT COUNT SIZE writes COUNT messages of SIZE bytes at once, and times their echo, over and over."""

import socket
import sys
import time

port, count, size = map(int, sys.argv[1:])
sock = socket.create_connection(("127.0.0.1", port))
while True:
    began = time.perf_counter()
    for _ in range(count):
        sock.sendall(bytes(size))
    left = count * size
    while left:
        left -= len(sock.recv(65536))
    print('{"metric": "rtt", "value": %f}' % ((time.perf_counter() - began) * 1000), flush=True)
    time.sleep(0.02)
