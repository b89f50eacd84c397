"""The release of Salt whose behaviour Saltern has."""

import _saltern_calls as _calls

__version_info__ = tuple(_calls.ask("library", "version"))
__version__ = ".".join(map(str, __version_info__))


class _Release:
    info = __version_info__
    major, minor = info
    string = __version__

    def __str__(self):
        return self.string


__saltstack_version__ = _Release()
