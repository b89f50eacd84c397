import functools
import types


def namespaced_function(function, global_dict, defaults=None, preserve_context=None):
    """A copy that belongs to the module of these globals."""
    if function.__module__.startswith("salt."):
        moved = alias_function(function, function.__name__)
    else:
        for name, value in function.__globals__.items():
            global_dict.setdefault(name, value)
        moved = types.FunctionType(
            function.__code__, global_dict, function.__name__, function.__defaults__, function.__closure__
        )
        moved.__kwdefaults__ = function.__kwdefaults__
    moved.__module__ = global_dict.get("__name__")
    return moved


def alias_function(fun, name, doc=None):
    alias = functools.wraps(fun)(lambda *args, **kwargs: fun(*args, **kwargs))
    alias.__name__ = name
    alias.__doc__ = doc or "\nThis function is an alias of ``{}``.\n{}".format(fun.__name__, fun.__doc__ or "")
    return alias
