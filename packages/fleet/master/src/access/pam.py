"""Asks PAM about one login or, without a password, about the account alone. Reads JSON {service, username, password}.

Prints JSON {groups, credential} and exits with 0; exits with 1 for a refusal and with 2 for a fault.
"""
import ctypes as c
import grp
import json
import os
import pwd
import sys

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


def main():
    asked = json.loads(sys.stdin.buffer.read().decode())
    # A module of PAM may print, and that must not pass for a group.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    username, password = asked["username"].encode(), asked.get("password")
    credential = hash_of(username)
    if not is_admitted(asked["service"].encode(), username, None if password is None else password.encode()):
        return 1
    if is_locked(credential):
        return 1
    with answer:
        json.dump({"groups": list(groups_of(asked["username"])), "credential": credential}, answer)
    return 0


try:
    sys.exit(main())
except Exception as error:
    print(type(error).__name__, error if isinstance(error, OSError) else "", file=sys.stderr)
    sys.exit(2)
