"""Merges that change and share the caller's own objects, which Saltern's could not do from another process."""

import collections
import copy
from collections import abc

from salt.exceptions import SaltInvocationError


def update(dest, upd, recursive_update=True, merge_lists=False):
    if not (isinstance(dest, abc.Mapping) and isinstance(upd, abc.Mapping)):
        raise TypeError("Cannot update using non-dict types in dictupdate.update()")
    for key, later in list(upd.items()):
        earlier = dest.get(key) if recursive_update else None
        if isinstance(earlier, abc.Mapping) and isinstance(later, abc.Mapping):
            later = update(earlier, later, merge_lists=merge_lists)
        elif merge_lists and isinstance(earlier, list) and isinstance(later, list):
            later = copy.deepcopy(earlier) + [item for item in later if item not in earlier]
        dest[key] = later
    return dest


def merge_recurse(obj_a, obj_b, merge_lists=False):
    return update(copy.deepcopy(obj_a), obj_b, merge_lists=merge_lists)


def merge_overwrite(obj_a, obj_b, merge_lists=False):
    return update(copy.deepcopy(obj_a), copy.deepcopy(obj_b), recursive_update=False)


def merge_list(obj_a, obj_b):
    return {key: [value, obj_b[key]] if key in obj_b else value for key, value in obj_a.items()}


def merge(obj_a, obj_b, strategy="smart", renderer="yaml", merge_lists=False):
    if strategy == "list":
        return merge_list(obj_a, obj_b)
    if strategy in ("overwrite", "aggregate") or (strategy == "smart" and "yamlex" in renderer):
        return merge_overwrite(obj_a, obj_b)
    if strategy not in ("smart", "recurse", "none"):
        raise SaltInvocationError("Unknown merging strategy '{}'".format(strategy))
    return merge_recurse(obj_a, obj_b, merge_lists and strategy != "none")


def _holder(in_dict, parts, ordered_dict):
    for part in parts:
        if not isinstance(in_dict.get(part), dict):
            in_dict[part] = collections.OrderedDict() if ordered_dict else {}
        in_dict = in_dict[part]
    return in_dict


def ensure_dict_key(in_dict, keys, delimiter=":", ordered_dict=False):
    _holder(in_dict, keys.split(delimiter), ordered_dict)
    return in_dict


def set_dict_key_value(in_dict, keys, value, delimiter=":", ordered_dict=False):
    *parts, last = keys.split(delimiter)
    _holder(in_dict, parts, ordered_dict)[last] = value
    return in_dict


def _changing(method, empty):
    def change(in_dict, keys, value, delimiter=":", ordered_dict=False):
        *parts, last = keys.split(delimiter)
        holder = _holder(in_dict, parts, ordered_dict)
        if holder.get(last) is None:
            holder[last] = collections.OrderedDict() if ordered_dict and empty is dict else empty()
        try:
            getattr(holder[last], method)(value)
        except (AttributeError, TypeError, ValueError):
            raise SaltInvocationError("Cannot {} {} with a {}.".format(method, type(holder[last]), type(value)))
        return in_dict

    return change


update_dict_key_value = _changing("update", dict)
append_dict_key_value = _changing("append", list)
extend_dict_key_value = _changing("extend", list)
