"""JSON that leaves non-ASCII text as it is."""

import json
from collections import abc


def _as_dict(value):
    if isinstance(value, abc.Mapping):
        return dict(value)
    raise TypeError("Object of type {} is not JSON serializable".format(type(value).__name__))


def dumps(obj, **kwargs):
    return json.dumps(obj, **dict({"ensure_ascii": False, "default": _as_dict}, **kwargs))


def dump(obj, fp, **kwargs):
    fp.write(dumps(obj, **kwargs))


def loads(s, **kwargs):
    return json.loads(s, **kwargs)


def load(fp, **kwargs):
    return json.load(fp, **kwargs)


def find_json(raw):
    """The first object or list that begins a line of a program's output."""
    offset = 0
    for line in raw.splitlines(True):
        if line.lstrip()[:1] in ("{", "["):
            try:
                return json.JSONDecoder().raw_decode(raw, offset + len(line) - len(line.lstrip()))[0]
            except ValueError:
                pass
        offset += len(line)
    raise ValueError()
