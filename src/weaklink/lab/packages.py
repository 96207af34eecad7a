"""How to install what is missing, on the user's own system."""

import platform
import sys

_INSTALLERS = {
    "debian": "sudo apt-get install -y",
    "ubuntu": "sudo apt-get install -y",
    "fedora": "sudo dnf install -y",
    "macos": "brew install",
}
# Packages go by their Debian names; these are the systems that differ.
_OTHER_NAMES = {
    "fedora": {
        "docker.io": "moby-engine",
        "iproute2": "iproute iproute-tc",
        "iputils-ping": "iputils",
        "libssl-dev": "openssl-devel",
        "libmbedtls-dev": "mbedtls-devel",
    },
    "macos": {"docker.io": "colima docker", "libssl-dev": "openssl@3", "libmbedtls-dev": "mbedtls@3"},
}


def system() -> str | None:
    """One of the systems that have a cure, or the one that this derives from."""
    if sys.platform == "darwin":
        return "macos"
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return None
    return next((name for name in f"{release['ID']} {release.get('ID_LIKE', '')}".split() if name in _INSTALLERS), None)


def install_cure(*packages: str) -> str:
    if not (name := system()):
        return f"Install these packages, as Debian names them: {' '.join(packages)}"
    return f"Run: {_INSTALLERS[name]} {' '.join(_OTHER_NAMES.get(name, {}).get(each, each) for each in packages)}"
