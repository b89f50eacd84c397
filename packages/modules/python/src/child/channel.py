"""The two descriptors that tie this process to its parent."""

import fcntl
import os
import select
import signal
import threading

from _saltern_values import decode, encode

MESSAGES = 3
LIFELINE = 4
LARGEST_MESSAGE_MIB = 128

_pid = os.getpid()
_reader = open(MESSAGES, "rb", closefd=False)
_writer = open(MESSAGES, "wb", closefd=False)
_writing = threading.Lock()


def is_fork():
    return os.getpid() != _pid


def tie_to_parent():
    """Has the kernel kill this process group when the parent's end closes, whatever Python is stuck in."""
    for descriptor in (MESSAGES, LIFELINE):
        os.set_inheritable(descriptor, False)
        os.set_blocking(descriptor, True)
    fcntl.fcntl(LIFELINE, fcntl.F_SETOWN, -os.getpgrp())
    if hasattr(fcntl, "F_SETSIG"):
        fcntl.fcntl(LIFELINE, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(LIFELINE, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([LIFELINE], [], [], 0)[0]:
        os._exit(0)


def send(*message):
    if is_fork():
        raise RuntimeError("Saltern cannot be called from a forked process")
    body = encode(list(message))
    if len(body) > LARGEST_MESSAGE_MIB * 2**20:
        raise ValueError("A value from Python can have at most {} MiB".format(LARGEST_MESSAGE_MIB))
    with _writing:
        _writer.write(len(body).to_bytes(4, "big") + body)
        _writer.flush()


def receive():
    size = int.from_bytes(_reader.read(4), "big")
    body = _reader.read(size)
    if not body or len(body) < size:
        os._exit(0)
    return decode(body)
