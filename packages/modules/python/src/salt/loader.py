"""Gives what is loaded already, for the minion that the call is for."""

import copy
import functools

import _saltern_dunders as dunders
from salt._bridge import ours, refuse_other_minion, shared


def minion_mods(opts, context=None, utils=None):
    refuse_other_minion(opts)
    return shared("__salt__")


def states(opts, functions=None, utils=None, serializers=None, context=None):
    refuse_other_minion(opts)
    return shared("__states__", "_states/")


def utils(opts, context=None):
    return shared("__utils__")


def grains(opts, force_refresh=False):
    return copy.deepcopy(dunders.data("grains"))


def _match(kind, own_opts, tgt, opts=None, minion_id=None, **options):
    opts = opts or own_opts
    refuse_other_minion(opts)
    if kind in ("compound", "glob", "list", "pcre"):
        options["minion_id"] = minion_id or opts.get("id")
    return ours("match." + kind)(tgt, **options)


def matchers(opts):
    kinds = "compound glob grain grain_pcre ipcidr list pcre pillar pillar_pcre".split()
    return {kind + "_match.match": functools.partial(_match, kind, opts) for kind in kinds}
