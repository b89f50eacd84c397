import os
import re
import subprocess


def booted(context=None):
    return os.path.exists("/run/systemd/system")


def version(context=None):
    found = re.search(rb"\d+", subprocess.run(["systemctl", "--version"], stdout=subprocess.PIPE).stdout)
    return int(found.group()) if found else None


def has_scope(context=None):
    return booted() and (version() or 0) >= 205
