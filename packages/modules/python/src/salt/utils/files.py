"""Opening, testing and removing files."""

import codecs
import contextlib
import fcntl
import os
import shutil
import stat
import tempfile
import urllib.parse

TEMPFILE_PREFIX = "__salt.tmp."


def fopen(file, mode="r", *args, **kwargs):
    """As `open`, but text is UTF-8 and keeps its line ends."""
    if kwargs.pop("binary", False) and "b" not in mode:
        mode = mode.replace("t", "") + "b"
    if "b" not in mode:
        kwargs = dict({"encoding": "utf-8", "newline": ""}, **kwargs)
    return open(file, mode, *args, **kwargs)


@contextlib.contextmanager
def flopen(file, mode="r", *args, **kwargs):
    """Locked: shared for reading, exclusive for writing."""
    with fopen(file, mode, *args, **kwargs) as opened:
        fcntl.flock(opened, fcntl.LOCK_EX if opened.writable() else fcntl.LOCK_SH)
        yield opened


@contextlib.contextmanager
def fpopen(*args, uid=-1, gid=-1, mode=None, **kwargs):
    """With this owner, and these permissions as `mode`."""
    with fopen(*args, **kwargs) as opened:
        if (uid, gid) != (-1, -1):
            os.fchown(opened.fileno(), uid, gid)
        if mode is not None:
            os.fchmod(opened.fileno(), mode)
        yield opened


def mkstemp(*args, close_fd=True, **kwargs):
    descriptor, path = tempfile.mkstemp(*args, **dict({"prefix": TEMPFILE_PREFIX}, **kwargs))
    if not close_fd:
        return descriptor, path
    os.close(descriptor)
    return path


def safe_rm(tgt):
    with contextlib.suppress(OSError):
        os.remove(tgt)


def remove(path):
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


def rm_rf(path):
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        os.remove(path)


def rename(src, dst):
    os.replace(src, dst)


def copyfile(source, dest):
    """Whole or not at all. A file that is replaced keeps its owner and permissions."""
    from salt.utils.atomicfile import atomic_open

    with open(source, "rb") as original, atomic_open(dest, "wb") as copy:
        shutil.copyfileobj(original, copy)


def is_empty(filename):
    return os.path.exists(filename) and os.path.getsize(filename) == 0


def is_text(fp_, blocksize=512):
    """Whether a file, given open or by its path, starts as UTF-8 without a null byte."""
    try:
        if hasattr(fp_, "read"):
            start = fp_.read(blocksize)
        else:
            with open(fp_, "rb") as opened:
                start = opened.read(blocksize)
        return "\0" not in codecs.getincrementaldecoder("utf-8")().decode(start)
    except (OSError, UnicodeDecodeError):
        return False


def is_binary(path):
    return os.path.isfile(path) and not is_text(path, 2048)


def normalize_mode(mode):
    """`644`, `'0o644'` and `"'644'"` are all `'0644'`."""
    return None if mode is None else str(mode).strip("'\"").replace("0o", "").lstrip("0").zfill(4)


def st_mode_to_octal(mode):
    return format(stat.S_IMODE(mode), "04o")


def get_umask():
    mask = os.umask(0o077)
    os.umask(mask)
    return mask


@contextlib.contextmanager
def set_umask(mask):
    before = os.umask(get_umask() if mask is None else mask)
    try:
        yield
    finally:
        os.umask(before)


def safe_filename_leaf(file_basename):
    return "".join(urllib.parse.quote(one, safe="") if one in '\\:/*?"<>|' else one for one in file_basename)
