"""Small git repositories for the gate and the action."""

import subprocess
from pathlib import Path

TUNING = "data-ciphers CHACHA20-POLY1305\nkeepalive 10 60\n"


def site(number, *lines):
    """A branch's config. Its key makes it unlike the others, as real ones are."""
    key = "".join(f"{hash((number, line)) % 16**15:015x}{number:049}\n" for line in range(6))
    own = "".join(f"{line}\n" for line in lines)
    return (
        f"client\ndev tun\nremote hub.invalid {2000 + number}\nroute 10.{number}.0.0 255.255.0.0\n"
        f"config /etc/openvpn/shared/tuning.conf\n{own}<key>\n{key}</key>\n"
    )


class Repository:
    def __init__(self, folder, *, cloned_from=None, options=()):
        self.folder = Path(folder).absolute()
        self.folder.mkdir(parents=True, exist_ok=True)
        if cloned_from:
            self.git("clone", *options, f"file://{cloned_from.folder}", ".")
        else:
            self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        settings = ["user.name=test", "user.email=test@example.invalid", "protocol.file.allow=always"]
        command = ["git", "-C", self.folder, *(word for each in settings for word in ("-c", each)), *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def write(self, files):
        """None removes a file."""
        for name, text in files.items():
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if text is not None:
                path.write_text(text)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=change")
        return self.git("rev-parse", "HEAD")

    def with_sites(self, count):
        self.commit({"shared/tuning.conf": TUNING} | {f"sites/{each:02}.conf": site(each) for each in range(count)})
        return self
