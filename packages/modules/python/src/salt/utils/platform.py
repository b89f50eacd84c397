"""Which system this is."""

import sys


def is_linux():
    return sys.platform.startswith("linux")


def is_windows():
    return sys.platform.startswith("win")


def is_darwin():
    return sys.platform.startswith("darwin")


def is_freebsd():
    return sys.platform.startswith("freebsd")


def is_netbsd():
    return sys.platform.startswith("netbsd")


def is_openbsd():
    return sys.platform.startswith("openbsd")


def is_sunos():
    return sys.platform.startswith("sunos")


def is_aix():
    return sys.platform.startswith("aix")


def is_proxy():
    return False


# Saltern runs on none of these.
is_smartos = is_junos = is_proxy
