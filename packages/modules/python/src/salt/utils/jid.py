"""A job's id is its time, as twenty digits."""

import datetime
import re


def is_jid(jid):
    return isinstance(jid, str) and re.fullmatch(r"\d{20}(_.*)?", jid) is not None


def gen_jid(opts=None):
    return datetime.datetime.now(datetime.timezone.utc).strftime("%Y%m%d%H%M%S%f")


def jid_to_time(jid):
    if not is_jid(str(jid)):
        return ""
    return datetime.datetime.strptime(str(jid)[:20], "%Y%m%d%H%M%S%f").strftime("%Y, %b %d %H:%M:%S.%f")
