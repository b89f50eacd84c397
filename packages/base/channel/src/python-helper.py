"""Comes before the script of each helper in Python: its end of the channel, with messages in JSON."""
import json
import os
import sys

CHANNEL = 3
os.set_inheritable(CHANNEL, False)
os.set_blocking(CHANNEL, True)
_writer = open(CHANNEL, "wb", closefd=False)


def send(*message):
    body = json.dumps(message).encode()
    _writer.write(len(body).to_bytes(4, "big") + body)
    _writer.flush()


def _read(size):
    # Without a buffer, which would hide from `select` what has come.
    data = b""
    while len(data) < size:
        data += os.read(CHANNEL, size - len(data)) or sys.exit(0)
    return data


def receive():
    """The next message. The process ends with its channel."""
    return json.loads(_read(int.from_bytes(_read(4), "big")).decode())
