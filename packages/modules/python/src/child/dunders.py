"""`__salt__`, `__grains__` and their kin. Each stands for that of the innermost call."""

import copy
import functools
import importlib
import re
from collections import abc

import _saltern_borrowed as borrowed
import _saltern_calls as calls

_MAY_CHANGE_DATA = re.compile(r"grains\.(set|del|append|remove)|saltutil\.|state\.")


def data(name):
    """Fetched when it is first looked at, since a pillar may be large or not yet compiled."""
    known = calls.current().data
    if name not in known:
        known[name] = calls.ask(name)
        if name == "opts" and borrowed.is_on:
            lazy = {key: Data(functools.partial(data, key)) for key in ("grains", "pillar")}
            known[name] = dict(borrowed.with_defaults(known[name]), **lazy)
    return known[name]


class Data(abc.MutableMapping):
    def __init__(self, value):
        self.value = value

    def __getitem__(self, key):
        return self.value()[key]

    def __setitem__(self, key, item):
        self.value()[key] = item

    def __delitem__(self, key):
        del self.value()[key]

    def __iter__(self):
        return iter(self.value())

    def __len__(self):
        return len(self.value())

    def __repr__(self):
        return repr(self.value())

    def __deepcopy__(self, memo):
        return copy.deepcopy(self.value(), memo)

    def copy(self):
        return self.value().copy()

    __copy__ = copy


class Context(Data):
    """Salt's own code, such as `salt.utils.systemd`, refuses a `__context__` that is no dict."""

    __class__ = property(lambda self: dict)


class Functions(abc.Mapping):
    """Functions by full name: `functions['a.b']`, or `functions.a.b`."""

    def __init__(self, find, names):
        self._find, self._names = find, names

    def __getitem__(self, name):
        function = self._find(name) if isinstance(name, str) else None
        if function is None:
            raise KeyError(name)
        return function

    def __iter__(self):
        return iter(self._names())

    def __len__(self):
        return len(self._names())

    def __bool__(self):
        return True

    def __getattr__(self, module):
        if module.startswith("_"):
            raise AttributeError(module)
        return _Module(self, module)


class _Module:
    def __init__(self, functions, name):
        self._functions, self._name = functions, name

    def __getattr__(self, member):
        try:
            return self._functions[self._name + "." + member]
        except KeyError:
            raise AttributeError("'{}.{}' is not available".format(self._name, member)) from None


def _call_function(name, args, kwargs):
    answer = calls.ask("functions", name, args, kwargs)
    # As in Salt, the status of the last command becomes that of the job.
    if answer["status"] or name.startswith("cmd."):
        calls.current().job.context["retcode"] = answer["status"]
    return answer["value"]


def _call_state(name, args, kwargs):
    # A state may set `__opts__['test']` to preview another.
    return calls.ask("states", name, args, kwargs, bool(data("opts").get("test")))


def _without_notes(kwargs):
    """`__pub_jid` and the like are often passed on unread."""
    return {key: value for key, value in kwargs.items() if not key.startswith("__")}


def _of_parent(kind, name):
    def function(*args, **kwargs):
        try:
            return (_call_state if kind == "states" else _call_function)(name, args, _without_notes(kwargs))
        finally:
            if kind == "states" or _MAY_CHANGE_DATA.match(name):
                calls.forget_data()

    function.__name__ = name.partition(".")[2]
    return function


def of_catalog(kind, lister, own_function):
    """One in Python is called directly, so that objects and exceptions pass as they are."""

    def find(name):
        found = calls.ask("find", kind, name)
        if not found:
            return None
        return _of_parent(kind, name) if found is True else own_function(*found)

    return Functions(find, _of_parent("functions", lister))


def of_runners():
    """Only the master knows which there are, so any name is found, and one that it lacks fails when it is called."""

    def find(name):
        def runner(*args, **kwargs):
            return calls.ask("runners", name, args, _without_notes(kwargs))

        return runner if "." in name else None

    return Functions(find, lambda: calls.ask("runners", "doc.runner", [], {}))


class RunEvents:
    """`__jid_event__`."""

    def fire_event(self, data, tag):
        calls.ask("runners", "event.send", ["salt/run/{}/{}".format(calls.current().job.jid, tag), data], {})


def of_library(package, own_functions, dunders):
    """`__utils__` and `__serializers__`: the user's own, and then those of `salt`."""

    def find(name):
        module, _, member = name.partition(".")
        own = own_functions(module)
        if name in own:
            return own[name]
        try:
            found = importlib.import_module(package + "." + module)
            if borrowed.is_on:
                vars(found).update(dunders)
            return getattr(found, member)
        except (ImportError, AttributeError) as error:
            raise KeyError(str(error)) from None

    return Functions(find, own_functions)
