import platform
import shutil
import subprocess


def get_osarch():
    if not shutil.which("rpm"):
        return platform.machine()
    return subprocess.run(["rpm", "--eval", "%{_host_cpu}"], stdout=subprocess.PIPE).stdout.decode().strip() or "unknown"
