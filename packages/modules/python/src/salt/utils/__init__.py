"""Old files use these names without their modules."""

from salt.utils import files as _files, path as _path, platform as _platform

fopen = _files.fopen
flopen = _files.flopen
which = _path.which
which_bin = _path.which_bin
is_windows = _platform.is_windows
is_linux = _platform.is_linux
is_darwin = _platform.is_darwin
