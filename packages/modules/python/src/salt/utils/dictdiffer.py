from collections import abc


class DictDiffer:
    def __init__(self, current_dict, past_dict):
        self.current_dict, self.past_dict = current_dict, past_dict

    def added(self):
        return set(self.current_dict) - set(self.past_dict)

    def removed(self):
        return set(self.past_dict) - set(self.current_dict)

    def unchanged(self):
        return {key for key, value in self.past_dict.items() if (key, value) in self.current_dict.items()}

    def changed(self):
        return set(self.past_dict) - self.removed() - self.unchanged()


diff = DictDiffer


def _only_in(side, other, ignore):
    only = {}
    for key, value in side.items():
        if key in ignore or (key in other and other[key] == value):
            continue
        is_nested = isinstance(value, abc.Mapping) and isinstance(other.get(key), abc.Mapping)
        only[key] = _only_in(value, other[key], ()) if is_nested else value
    return only


def deep_diff(old, new, ignore=None):
    """`ignore` names top-level keys."""
    sides = {"old": _only_in(old, new, ignore or ()), "new": _only_in(new, old, ignore or ())}
    return {name: side for name, side in sides.items() if side}
