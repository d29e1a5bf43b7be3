"""meet.py PORT BOT FOLDER is one of two clients that need each other within one turn, so they must run at once."""

import socket
import sys
import time
from pathlib import Path

sock = socket.socket(type=socket.SOCK_DGRAM)
sock.connect(("127.0.0.1", int(sys.argv[1])))
sock.send(b"hello")
sock.recv(8)

bot, folder = int(sys.argv[2]), Path(sys.argv[3])
time.sleep(1 - time.monotonic() % 1 + bot / 100)  # They are due 10 ms apart.
(folder / str(bot)).touch()
while not (folder / str(1 - bot)).exists():
    pass

print('{"metric": "rtt", "value": 1}', flush=True)
while True:
    sock.send(b"alive")
    time.sleep(0.1)
