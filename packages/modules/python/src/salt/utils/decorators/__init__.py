import functools
import sys

from salt._bridge import ours


def memoize(func):
    """Arguments count by their text, so that they need no hash."""
    known = {}

    @functools.wraps(func)
    def remembering(*args, **kwargs):
        key = tuple(map(str, args)), tuple(sorted((name, str(value)) for name, value in kwargs.items()))
        if key not in known:
            known[key] = func(*args, **kwargs)
        return known[key]

    return remembering


def depends(*dependencies, fallback_function=None, retcode=None, nonzero_retcode=None):
    """A dependency is a flag, the name of an imported module or, with a `retcode`, a command."""
    own = sys._getframe(1).f_globals

    def is_met(dependency):
        if not isinstance(dependency, str):
            return bool(dependency)
        if retcode is None and nonzero_retcode is None:
            return dependency in own
        status = ours("cmd.retcode")(dependency, python_shell=False, ignore_retcode=True)
        return status == retcode if retcode is not None else bool(status) == nonzero_retcode

    # The loader takes only functions, so None makes the name unavailable.
    return lambda func: func if all(map(is_met, dependencies)) else fallback_function


def identical_signature_wrapper(original_function, wrapped_function):
    return functools.wraps(original_function)(lambda *args, **kwargs: wrapped_function(*args, **kwargs))
