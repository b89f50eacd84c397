"""What files written for both Pythons take from `six`."""

import builtins
import importlib
import io
import sys
import types

PY2 = False
PY3 = True
string_types = (str,)
integer_types = (int,)
class_types = (type,)
text_type = str
binary_type = bytes
unichr = chr
StringIO = io.StringIO
BytesIO = io.BytesIO


def iteritems(d):
    return iter(d.items())


def iterkeys(d):
    return iter(d.keys())


def itervalues(d):
    return iter(d.values())


def b(s):
    return s.encode("latin-1")


def u(s):
    return s


def ensure_binary(s, encoding="utf-8", errors="strict"):
    return s if isinstance(s, bytes) else s.encode(encoding, errors)


def ensure_str(s, encoding="utf-8", errors="strict"):
    return s if isinstance(s, str) else s.decode(encoding, errors)


ensure_text = ensure_str


def reraise(tp, value, tb=None):
    raise (tp() if value is None else value).with_traceback(tb)


def raise_from(value, from_value):
    raise value from from_value


def with_metaclass(meta, *bases):
    return meta("Base", bases, {})


moves = sys.modules[__name__ + ".moves"] = types.ModuleType(__name__ + ".moves")
vars(moves).update(
    range=range,
    xrange=range,
    map=map,
    zip=zip,
    filter=filter,
    builtins=builtins,
    StringIO=StringIO,
    reduce=importlib.import_module("functools").reduce,
    shlex_quote=importlib.import_module("shlex").quote,
    zip_longest=importlib.import_module("itertools").zip_longest,
)
for _name in "configparser queue http.client urllib urllib.error urllib.parse urllib.request".split():
    _module = sys.modules[moves.__name__ + "." + _name.replace("http.", "http_")] = importlib.import_module(_name)
    setattr(moves, _name.replace(".", "_"), _module)
