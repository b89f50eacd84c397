import fnmatch


def split(orig, sep=None):
    """Unlike `str.split`, it gives no empty part at the end."""
    if sep is None:
        return iter(orig.split())
    parts = orig.split(sep)
    return iter(parts if parts[-1] else parts[:-1])


def fnmatch_multiple(candidates, pattern):
    return next((one for one in candidates if isinstance(one, str) and fnmatch.fnmatch(one, pattern)), None)
