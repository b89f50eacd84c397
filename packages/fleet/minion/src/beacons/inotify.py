"""Lends the kernel's inotify to inotify.ts. `send`, `receive` and `CHANNEL` come from the channel's prelude."""
import ctypes
import os
import select
import struct
import sys

HEADER = struct.Struct("iIII")
OVERFLOW = 0x4000
IGNORED = 0x8000
MASK_ADD = 0x20000000
EVENTS = 0xFFF

libc = ctypes.CDLL(None, use_errno=True)
queue = libc.inotify_init()
if queue < 0:
    sys.exit(os.strerror(ctypes.get_errno()) + " (see the sysctl fs.inotify.max_user_instances)")

# The kernel has one descriptor for a folder, however many ask for it.
watchers = {}
descriptors = {}


def add(watch, path, mask, only_name):
    descriptor = libc.inotify_add_watch(queue, path.encode("utf-8", "surrogateescape"), mask | MASK_ADD)
    if descriptor < 0:
        return send("refused", watch, ctypes.get_errno())
    descriptors[watch] = descriptor
    watchers.setdefault(descriptor, {})[watch] = (mask & EVENTS, only_name)
    send("ready", watch)


def remove(watch):
    descriptor = descriptors.pop(watch, None)
    if descriptor is None:
        return
    del watchers[descriptor][watch]
    if not watchers[descriptor]:
        del watchers[descriptor]
        libc.inotify_rm_watch(queue, descriptor)


def pass_on(events):
    at = 0
    while at < len(events):
        descriptor, mask, _cookie, length = HEADER.unpack_from(events, at)
        at += HEADER.size + length
        name = events[at - length : at].rstrip(b"\0").decode("utf-8", "surrogateescape")
        if mask & OVERFLOW:
            send("overflow")
        for watch, (wanted, only_name) in list(watchers.get(descriptor, {}).items()):
            if mask & IGNORED:
                remove(watch)
            elif name and mask & wanted and only_name in (None, name):
                send("event", watch, mask, name)


while True:
    readable = select.select([CHANNEL, queue], [], [])[0]
    if queue in readable:
        pass_on(os.read(queue, 65536))
    if CHANNEL in readable:
        command, *arguments = receive()
        {"add": add, "remove": remove}[command](*arguments)
