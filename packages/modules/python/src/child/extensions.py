"""Calls of an external pillar and of a renderer, which take and give more than values."""

import copy
import inspect
import io
from collections import abc


def _added(before, after):
    changed = {}
    for key, value in after.items():
        if key in before and before[key] == value:
            continue
        is_nested = isinstance(value, dict) and isinstance(before.get(key), dict)
        changed[key] = _added(before[key], value) if is_nested else value
    return changed


def _laid_over(under, over):
    merged = dict(under)
    for key, value in over.items():
        is_nested = isinstance(value, abc.Mapping) and isinstance(merged.get(key), dict)
        merged[key] = _laid_over(merged[key], value) if is_nested else value
    return merged


def ext_pillar(function, args, kwargs):
    """As in Salt, what it sets in the pillar that it was handed counts too."""
    before = copy.deepcopy(args[1])
    result = function(*args, **kwargs) or {}
    return _laid_over(_added(before, args[1]), result) if isinstance(result, abc.Mapping) else result


def renderer(function, args, kwargs):
    """Text comes and goes as a stream. Of the keywords it gets those that it can take."""
    parameters = inspect.signature(function).parameters
    names = list(parameters)
    takes_any = any(one.kind == one.VAR_KEYWORD for one in parameters.values())
    kwargs = {key: value for key, value in kwargs.items() if key not in names[:3] and (takes_any or key in names)}
    result = function(io.StringIO(args[0]) if isinstance(args[0], str) else args[0], *args[1:], **kwargs)
    if not hasattr(result, "read"):
        return result
    result.seek(0)
    return result.read()
