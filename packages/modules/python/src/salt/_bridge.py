"""How the stand-in reaches Saltern."""

import _saltern_calls as calls
import _saltern_dunders as dunders
from _saltern_importer import lacks
from salt.exceptions import CommandExecutionError, SaltInvocationError

_stand_in = __loader__


def shared(name, folder=""):
    """`__salt__` or one of its kin, as the files of this folder have it."""
    return _stand_in.globals_for(folder)[name]


def ours(name, kind="functions"):
    """Saltern's own, even where the tree replaces it, since the replacement may be what calls it."""

    def function(*args, **kwargs):
        if not calls.ask("ours", "find", kind, name):
            raise CommandExecutionError(lacks(name))
        kwargs = {key: value for key, value in kwargs.items() if not key.startswith("__")}
        if kind == "functions":
            return calls.ask("ours", kind, name, args, kwargs)["value"]
        try:
            return calls.ask("ours", kind, name, args, kwargs, bool(dunders.data("opts").get("test")))
        finally:
            calls.forget_data()

    function.__name__ = name.partition(".")[2]
    return function


def split_keywords(arg, kwarg):
    """Salt's clients take a text such as `test=True` among the arguments for a keyword."""
    args, kwargs = [], {}
    for item in arg or ():
        named = isinstance(item, str) and "=" in item and calls.ask("library", "keyword", item)
        if named:
            kwargs.update(named)
        else:
            args.append(item)
    return args, {**kwargs, **(kwarg or {})}


def refuse_other_minion(opts):
    for name in ("grains", "pillar"):
        if opts.get(name) and dict(opts[name]) != dunders.data(name):
            raise SaltInvocationError("Functions cannot be loaded with other {} than the minion's".format(name))
