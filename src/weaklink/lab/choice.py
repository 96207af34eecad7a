"""Picks a backend."""

from weaklink.errors import InputError
from weaklink.lab.backend import Backend
from weaklink.lab.docker import DockerBackend, engine
from weaklink.lab.netns import NetnsBackend


def all_backends() -> list[Backend]:
    return [DockerBackend(), NetnsBackend()]


def choose_backend(name: str, *, program: bool = False, image: bool = False) -> Backend:
    """`program` and `image` say that a build to test was given in that form."""
    if program and (image or name == "docker"):
        raise InputError("--openvpn is for the netns backend. With Docker, put the build in an image and use --image.")
    if image and name == "netns":
        raise InputError("--image is for the docker backend. With netns, use --openvpn.")
    if name == "docker" or image or (name == "auto" and not program and engine()):
        return DockerBackend()
    return NetnsBackend()
