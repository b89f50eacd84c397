"""Accounts. One that does not exist gives None or nothing."""

import grp
import os
import pwd


def _found(find, key, field):
    try:
        return getattr(find(key), field)
    except KeyError:
        return None


def get_user():
    return pwd.getpwuid(os.geteuid()).pw_name


def get_uid(user=None):
    return os.geteuid() if user is None else _found(pwd.getpwnam, user, "pw_uid")


def get_gid(group=None):
    return os.getegid() if group is None else _found(grp.getgrnam, group, "gr_gid")


def get_default_group(user):
    return grp.getgrgid(pwd.getpwnam(user).pw_gid).gr_name


def get_gid_list(user, include_default=True):
    own = _found(pwd.getpwnam, user, "pw_gid")
    return [] if own is None else sorted({gid for gid in os.getgrouplist(user, own) if include_default or gid != own})


def get_group_list(user, include_default=True):
    return sorted(filter(None, (_found(grp.getgrgid, gid, "gr_name") for gid in get_gid_list(user, include_default))))
