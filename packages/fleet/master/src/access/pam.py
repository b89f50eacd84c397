"""Asks PAM about one login or, without a password, about the account alone.

`send` and `receive` come from the channel's prelude.
"""
import ctypes as c
import grp
import os
import pwd

PROMPT_ECHO_OFF = 1
DISALLOW_NULL_AUTHTOK = 1
BUF_ERR = 5


class Message(c.Structure):
    _fields_ = [("style", c.c_int), ("text", c.c_char_p)]


class Response(c.Structure):
    _fields_ = [("text", c.c_void_p), ("code", c.c_int)]


Converse = c.CFUNCTYPE(c.c_int, c.c_int, c.POINTER(c.POINTER(Message)), c.POINTER(c.POINTER(Response)), c.c_void_p)


class Conversation(c.Structure):
    _fields_ = [("converse", Converse), ("data", c.c_void_p)]


def is_admitted(service, username, password):
    libc, pam = c.CDLL(None), c.CDLL("libpam.so.0", mode=c.RTLD_GLOBAL)
    libc.calloc.restype, libc.calloc.argtypes = c.POINTER(Response), [c.c_size_t, c.c_size_t]
    libc.strdup.restype, libc.strdup.argtypes = c.c_void_p, [c.c_char_p]

    @Converse
    def converse(count, messages, responses, _data):
        # PAM frees the answers, so they come from C's allocator.
        answers = libc.calloc(count, c.sizeof(Response))
        if not answers:
            return BUF_ERR
        for index in range(count):
            if messages[index].contents.style == PROMPT_ECHO_OFF:
                answers[index].text = libc.strdup(password or b"")
        responses[0] = answers
        return 0

    conversation, handle = Conversation(converse, None), c.c_void_p()
    if pam.pam_start(service, username, c.byref(conversation), c.byref(handle)) != 0:
        raise OSError("PAM cannot start its service")
    # The second step refuses an account that is gone or has expired.
    status = 0 if password is None else pam.pam_authenticate(handle, DISALLOW_NULL_AUTHTOK)
    status = status or pam.pam_acct_mgmt(handle, DISALLOW_NULL_AUTHTOK)
    pam.pam_end(handle, status)
    return status == 0


def hash_of(username):
    """Empty where the account is a directory's, or the master is not root."""
    libc = c.CDLL(None)
    libc.getspnam.restype = c.POINTER(c.c_char_p * 2)
    entry = libc.getspnam(username)
    return (entry and entry.contents[1] or b"").decode("latin-1")


def is_locked(password_hash):
    """`usermod -L` puts this sign before the hash, which only a check of the password would notice."""
    return password_hash.startswith("!") and "$" in password_hash


def number_of(username):
    try:
        return str(pwd.getpwnam(username).pw_uid)
    except KeyError:
        return ""


def groups_of(username):
    try:
        numbers = os.getgrouplist(username, pwd.getpwnam(username).pw_gid)
    except KeyError:
        return
    for number in numbers:
        try:
            yield grp.getgrgid(number).gr_name
        except KeyError:
            pass


def check(service, username, password):
    credential = hash_of(username.encode())
    if not is_admitted(service.encode(), username.encode(), None if password is None else password.encode()):
        return None
    if is_locked(credential):
        return None
    # Without a hash, the number tells a directory's account from a later one of the same name.
    return {"groups": list(groups_of(username)), "credential": credential if "$" in credential else credential + number_of(username)}


try:
    send("reply", check(*receive()[1:]))
except Exception as error:
    # The text of any other error might show the password.
    send("fault", "PAM failed: {} {}".format(type(error).__name__, error if isinstance(error, OSError) else ""))
