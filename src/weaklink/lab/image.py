"""Builds the node image when it is first needed."""

import hashlib
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from weaklink.errors import HostError
from weaklink.lab.commands import find_program, run_command, succeeds
from weaklink.lab.engine import client, engine
from weaklink.lab.packages import install_cure
from weaklink.resources import data_folder
from weaklink.streams import say

_REPOSITORY = "weaklink-node"
_USUAL_BASE = "debian:bookworm-slim"
_BUILD_SECONDS = 1200
_OWN_BUILD_SECONDS = 7200


class BuildFailed(HostError):
    pass


def image_id(image: str) -> str | None:
    try:
        return run_command([client(), "image", "inspect", "--format", "{{.Id}}", "--", image]).strip()
    except HostError:
        return None


def stock_image() -> str:
    """Its tag follows the recipe, so a changed recipe is built anew."""
    folder = data_folder("images")
    recipe = b"".join((folder / name).read_bytes() for name in ("Dockerfile", "packages.txt", "bootstrap-base.sh"))
    tag = hashlib.sha256(recipe).hexdigest()[:12]
    image = f"{_REPOSITORY}:{tag}"
    if image_id(image):
        return image
    say("Building the image that holds OpenVPN and iperf3. This happens once, and takes about a minute.")
    options = []
    if not (image_id(_USUAL_BASE) or succeeds([client(), "pull", _USUAL_BASE], timeout=120)):
        say("No registry answers, so its base is built from this host's apt mirror.")
        options = ["--network", "none", "--build-arg", f"BASE={_bootstrapped_base(folder, tag)}"]
    tags = ["--tag", image, "--tag", f"{_REPOSITORY}:latest"]
    run_command(
        [client(), "build", "--force-rm", *options, *tags, str(folder)], timeout=_BUILD_SECONDS, interruptible=True
    )
    return image


def name_stock_image() -> str:
    """Gives it the plain name that users' Dockerfiles start from."""
    run_command([client(), "tag", stock_image(), _REPOSITORY])
    return _REPOSITORY


@contextmanager
def own_image(side: str, dockerfile: Path, context: Path) -> Iterator[str]:
    """Builds a user's Dockerfile under a name of its own, and removes that when the block ends."""
    engine()
    name_stock_image()
    image = f"weaklink-gate:{side}-{secrets.token_hex(4)}"
    say(f"Building the {side}'s OpenVPN.")
    command = [client(), "build", "--force-rm", "--tag", image, "--file", str(dockerfile), "--", str(context)]
    try:
        run_command(command, timeout=_OWN_BUILD_SECONDS, interruptible=True)
    except HostError as error:
        raise BuildFailed(f"{error}. For the whole log, run: {client()} build --file {dockerfile} {context}") from None
    try:
        yield image
    finally:
        succeeds([client(), "image", "rm", image])


def _bootstrapped_base(folder: Path, tag: str) -> str:
    if not find_program("mmdebstrap"):
        cure = install_cure("mmdebstrap") if find_program("apt-get") else f"Check `{client()} pull {_USUAL_BASE}`."
        raise HostError(f"No container registry answers, so the image has no base. {cure}")
    architecture = engine().architecture
    base = f"weaklink-base:{tag}"
    with tempfile.TemporaryDirectory(prefix="weaklink-base-") as scratch:
        archive = f"{scratch}/base.tar"
        foreign = [] if engine().is_local else [f"--architectures={'armhf' if architecture == 'arm' else architecture}"]
        run_command(
            ["sh", str(folder / "bootstrap-base.sh"), archive, *foreign], timeout=_BUILD_SECONDS, interruptible=True
        )
        run_command([client(), "import", archive, base], timeout=_BUILD_SECONDS, interruptible=True)
    return base
