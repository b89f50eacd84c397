"""Comparing and converting nested data. Results share objects with the arguments, so none is made by Saltern."""

import functools
from collections import abc

import salt.utils.yaml

_MISSING = object()


def _typed(part):
    try:
        key = salt.utils.yaml.safe_load(part) if isinstance(part, str) and part.strip() else part
    except salt.utils.yaml.YAMLError:
        return part
    if part == "None":
        return None
    return key if isinstance(key, abc.Hashable) and (key is not None or part in ("null", "~")) else part


def _member(data, part):
    if isinstance(data, abc.Mapping):
        return data[part] if part in data else data.get(_typed(part), _MISSING)
    if not isinstance(data, list):
        return _MISSING
    try:
        part = int(part)
    except ValueError:
        pass
    for item in data:
        if isinstance(item, dict) and part in item:
            return item[part]
    return data[part] if isinstance(part, int) and -len(data) <= part < len(data) else _MISSING


def traverse_dict_and_list(data, key, default=None, delimiter=":"):
    parts = key.split(delimiter) if isinstance(key, str) else [key] if isinstance(key, int) else key
    found = functools.reduce(_member, parts, data)
    return default if found is _MISSING else found


def traverse_dict(data, key, default=None, delimiter=":"):
    for part in key.split(delimiter):
        if not isinstance(data, abc.Mapping) or part not in data:
            return default
        data = data[part]
    return data


def compare_dicts(old=None, new=None):
    old, new = old or {}, new or {}
    changed = [key for key in {**old, **new} if old.get(key, _MISSING) != new.get(key, _MISSING)]
    return {key: {"old": old.get(key, ""), "new": new.get(key, "")} for key in changed}


def compare_lists(old=None, new=None):
    old, new = old or [], new or []
    sides = {"new": [item for item in new if item not in old], "old": [item for item in old if item not in new]}
    return {side: items for side, items in sides.items() if items}


def _converted(data, kind, convert, keep, preserve_dict_class, preserve_tuples):
    def walk(value):
        if isinstance(value, abc.Mapping):
            return (type(value) if preserve_dict_class else dict)((walk(key), walk(value[key])) for key in value)
        if isinstance(value, (list, tuple)):
            return (tuple if preserve_tuples and isinstance(value, tuple) else list)(map(walk, value))
        try:
            return convert(value) if isinstance(value, kind) else value
        except UnicodeError:
            if keep:
                return value
            raise

    return walk(data)


def decode(
    data, encoding=None, errors="strict", keep=False, preserve_dict_class=False, preserve_tuples=False, to_str=False
):
    convert = functools.partial(str, encoding=encoding or "utf-8", errors=errors)
    return _converted(data, (bytes, bytearray), convert, keep, preserve_dict_class, preserve_tuples)


def encode(data, encoding=None, errors="strict", keep=False, preserve_dict_class=False, preserve_tuples=False):
    convert = functools.partial(bytes, encoding=encoding or "utf-8", errors=errors)
    return _converted(data, str, convert, keep, preserve_dict_class, preserve_tuples)


decode_dict = decode_list = decode
encode_dict = encode_list = encode


def is_true(value=None):
    for number in (int, float):
        try:
            return number(value) > 0
        except (TypeError, ValueError, OverflowError):
            pass
    return value.lower() == "true" if isinstance(value, str) else bool(value)


def is_list(value):
    return isinstance(value, list)


def is_iter(thing, ignore=(str,)):
    return isinstance(thing, abc.Iterable) and not isinstance(thing, ignore or ())


def is_dictlist(data):
    return isinstance(data, list) and all(isinstance(item, dict) and len(item) == 1 for item in data)


def repack_dictlist(data, strict=False, recurse=False, key_cb=None, val_cb=None):
    """`[{a: 1}, b]` as `{a: 1, b: None}`. Any other shape gives an empty mapping."""
    if isinstance(data, str):
        data = salt.utils.yaml.safe_load(data)
    if not isinstance(data, list):
        return {}
    entries = [{item: None} if isinstance(item, (str, int, float)) else item for item in data]
    if not is_dictlist(entries):
        return {}
    packed = {}
    for item, entry in zip(data, entries):
        ((key, value),) = entry.items()
        if recurse and is_dictlist(value):
            value = repack_dictlist(value, recurse=True)
        elif val_cb and item is entry:
            value = val_cb(key, value)
        packed[key_cb(key) if key_cb else key] = value
    return packed


def exactly_n(iterable, amount=1):
    return sum(map(bool, iterable)) == amount


exactly_one = exactly_n


def sorted_ignorecase(to_sort):
    return sorted(to_sort, key=str.lower)


def stringify(data):
    return [str(item) for item in data]
