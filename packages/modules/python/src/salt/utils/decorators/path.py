import functools

import salt.utils.path
from salt.exceptions import CommandNotFoundError


def _needing(exes, complaint):
    def decorate(func):
        @functools.wraps(func)
        def checked(*args, **kwargs):
            if not salt.utils.path.which_bin(exes):
                raise CommandNotFoundError(complaint)
            return func(*args, **kwargs)

        return checked

    return decorate


def which(exe):
    return _needing([exe], "The '{}' binary was not found in $PATH.".format(exe))


def which_bin(exes):
    return _needing(exes, "None of provided binaries({}) were found in $PATH.".format(", ".join(map(repr, exes))))
