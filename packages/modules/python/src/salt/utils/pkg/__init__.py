"""The mark by which a state run asks a package module of one's own for one refresh."""

import os
import re

import salt.utils.data
import salt.utils.files


def rtag(opts):
    return os.path.join(opts["cachedir"], "pkg_refresh")


def write_rtag(opts):
    open(rtag(opts), "a").close()


def clear_rtag(opts):
    salt.utils.files.remove(rtag(opts))


def check_refresh(opts, refresh=None):
    return salt.utils.data.is_true(refresh) or (refresh is not False and os.path.isfile(rtag(opts)))


def split_comparison(version):
    operator, rest = re.match(r"([<>]?=?)(.*)", version, re.S).groups()
    return operator, rest
