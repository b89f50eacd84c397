"""Arguments of functions and commands."""

import collections
import inspect
import shlex

from salt.exceptions import SaltInvocationError

_ArgSpec = collections.namedtuple("ArgSpec", "args varargs keywords defaults")


def clean_kwargs(**kwargs):
    return {name: value for name, value in kwargs.items() if not name.startswith("__")}


def invalid_kwargs(invalid_kwargs, raise_exc=True):
    names = invalid_kwargs
    if isinstance(names, dict):
        names = ["{}={}".format(*entry) for entry in names.items()]
    message = "The following keyword arguments are not valid: " + ", ".join(names)
    if raise_exc:
        raise SaltInvocationError(message)
    return message


def shlex_split(s, **kwargs):
    return shlex.split(s, **kwargs) if isinstance(s, str) else s


def split_input(val, mapper=None):
    items = val if isinstance(val, list) else [item.strip() for item in str(val).split(",")]
    return [mapper(item) if mapper else item for item in items]


def get_function_argspec(func):
    spec = inspect.getfullargspec(inspect.unwrap(func))
    return _ArgSpec(spec.args[inspect.ismethod(func) :], spec.varargs, spec.varkw, spec.defaults)
