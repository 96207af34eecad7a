"""Builds the node image when it is first needed."""

import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path

from weaklink.errors import HostError
from weaklink.lab.commands import find_program, run_command, succeeds
from weaklink.resources import data_folder

_REPOSITORY = "weaklink-node"
_USUAL_BASE = "debian:bookworm-slim"
_BUILD_SECONDS = 1200


def image_id(image: str) -> str | None:
    try:
        return run_command(["docker", "image", "inspect", "--format", "{{.Id}}", "--", image]).strip()
    except HostError:
        return None


def stock_image(say: Callable[[str], None]) -> str:
    """Its tag follows the recipe, so a changed recipe is built anew."""
    folder = data_folder("images")
    recipe = b"".join((folder / name).read_bytes() for name in ("Dockerfile", "packages.txt", "bootstrap-base.sh"))
    tag = hashlib.sha256(recipe).hexdigest()[:12]
    image = f"{_REPOSITORY}:{tag}"
    if image_id(image):
        return image
    say("Building the node image. This happens once.")
    options = []
    if not (image_id(_USUAL_BASE) or succeeds(["docker", "pull", _USUAL_BASE], timeout=120)):
        say("No registry answers, so its base is built from this host's apt mirror.")
        options = ["--network", "none", "--build-arg", f"BASE={_bootstrapped_base(folder, tag)}"]
    tags = ["--tag", image, "--tag", f"{_REPOSITORY}:latest"]
    run_command(
        ["docker", "build", "--force-rm", *options, *tags, str(folder)], timeout=_BUILD_SECONDS, interruptible=True
    )
    return image


def _bootstrapped_base(folder: Path, tag: str) -> str:
    if not find_program("mmdebstrap"):
        raise HostError("No container registry answers. To build without one, run: sudo apt-get install -y mmdebstrap")
    base = f"weaklink-base:{tag}"
    with tempfile.TemporaryDirectory(prefix="weaklink-base-") as scratch:
        archive = f"{scratch}/base.tar"
        run_command(["sh", str(folder / "bootstrap-base.sh"), archive], timeout=_BUILD_SECONDS, interruptible=True)
        run_command(["docker", "import", archive, base], timeout=_BUILD_SECONDS, interruptible=True)
    return base
