"""Paths and programs."""

import os
import shutil

from salt.exceptions import CommandNotFoundError

_SYSTEM_FOLDERS = ["/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin", "/usr/local/bin"]


def which(exe=None):
    """The path of a program, or None. The system's folders are searched even if PATH lacks them."""
    return shutil.which(exe, path=os.pathsep.join(os.get_exec_path() + _SYSTEM_FOLDERS)) if exe else None


def which_bin(exes):
    return next(filter(None, map(which, [exes] if isinstance(exes, str) else exes or [])), None)


def check_or_die(command):
    if not which(command):
        raise CommandNotFoundError("'{}' is not in the path".format(command))


def join(*parts):
    """Unlike `os.path.join`, it keeps what comes before an absolute part."""
    if not parts:
        return ""
    first, *others = map(os.fsdecode, parts)
    return os.path.normpath(os.path.join(first, *(part.lstrip(os.sep) for part in others)))


def islink(path):
    return os.path.islink(path)


def readlink(path):
    return os.readlink(path)


def os_walk(top, *args, **kwargs):
    return os.walk(top, *args, **kwargs)
