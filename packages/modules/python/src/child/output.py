"""Sends what the user's code prints and logs to the parent's log, which keeps secrets out."""

import faulthandler
import io
import logging
import os
import signal
import sys

import _saltern_channel as channel

TRACE = 5
_LEVELS = ((logging.ERROR, "error"), (logging.WARNING, "warn"), (logging.INFO, "info"), (logging.DEBUG, "debug"))


def _log(level, text):
    if not channel.is_fork():
        channel.send("log", level, text)


class _Printed(io.RawIOBase):
    def __init__(self, descriptor, level):
        self._descriptor, self._level = descriptor, level

    def writable(self):
        return True

    def fileno(self):
        return self._descriptor

    def write(self, written):
        _log(self._level, bytes(written).decode(errors="replace").rstrip("\n"))
        return len(written)


class _Logged(logging.Handler):
    def emit(self, record):
        try:
            _log(next((name for least, name in _LEVELS if record.levelno >= least), "trace"), self.format(record))
        except Exception:
            self.handleError(record)


_streams = [
    io.TextIOWrapper(io.BufferedWriter(_Printed(*sink)), "utf-8", "backslashreplace", line_buffering=True)
    for sink in ((1, "info"), (2, "warn"))
]


def flush():
    for stream in _streams:
        if not stream.closed:
            stream.flush()


def capture():
    """Keeps the real standard error for the stack of a crash or a hang. Programs started here get /dev/null."""
    last_words = os.dup(2)
    faulthandler.enable(last_words, all_threads=False)
    faulthandler.register(signal.SIGTERM, last_words, all_threads=False, chain=True)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
    sys.stdout, sys.stderr = _streams

    # Salt adds these levels to every logger.
    logging.Logger.trace = logging.Logger.garbage = lambda self, *args, **named: self.log(TRACE, *args, **named)
    logging.root.addHandler(_Logged())
    logging.root.setLevel(TRACE)
