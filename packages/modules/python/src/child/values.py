"""Values as JSON that keeps their kinds. codec.ts is the other side."""

import base64
import json
from collections import abc

LARGEST_EXACT = 2**53 - 1

_READERS = {
    "dict": lambda flat: dict(zip(flat[::2], flat[1::2])),
    "tuple": tuple,
    "float": float,
    "int": lambda digits: int(digits, 16),
    "bytes": base64.b64decode,
}


def _read_tagged(tagged):
    kind, content = tagged.popitem()
    return _READERS[kind](content)


def _tagged(value):
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, int):
        return int(value) if abs(value) <= LARGEST_EXACT else {"int": format(int(value), "x")}
    if isinstance(value, float):
        return {"float": json.dumps(value)}
    if isinstance(value, (bytes, bytearray)):
        return {"bytes": base64.b64encode(value).decode()}
    if isinstance(value, abc.Mapping):
        return {"dict": [_tagged(part) for item in value.items() for part in item]}
    if isinstance(value, tuple):
        return {"tuple": [_tagged(item) for item in value]}
    if isinstance(value, (list, range, abc.Set, abc.ValuesView, abc.MutableSequence, abc.Iterator)):
        return [_tagged(item) for item in value]
    return str(value)


def encode(value):
    return json.dumps(_tagged(value), separators=(",", ":")).encode()


def decode(body):
    return json.loads(body.decode(), object_hook=_read_tagged)
