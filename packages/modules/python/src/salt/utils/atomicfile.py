import contextlib
import os
import stat
import tempfile

import salt.utils.files


@contextlib.contextmanager
def atomic_open(filename, mode="w"):
    """The file is replaced at the end of the `with`, and keeps its owner and permissions. A new one is private."""
    if mode not in ("w", "wb", "wt", "w+", "wb+", "w+b"):
        raise TypeError("Read or append modes don't work with atomic_open")
    descriptor, draft = tempfile.mkstemp(prefix=".___atomic_write", dir=os.path.dirname(filename) or ".")
    try:
        with salt.utils.files.fopen(descriptor, mode) as opened:
            yield opened
        with contextlib.suppress(FileNotFoundError):
            old = os.stat(filename)
            os.chown(draft, old.st_uid, old.st_gid)
            os.chmod(draft, stat.S_IMODE(old.st_mode))
        os.replace(draft, filename)
    finally:
        salt.utils.files.remove(draft)
