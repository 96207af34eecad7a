"""Picks a backend."""

import os
import sys
from dataclasses import dataclass

from weaklink.errors import InputError
from weaklink.lab.backend import Backend
from weaklink.lab.commands import find_program
from weaklink.lab.docker import DockerBackend
from weaklink.lab.engine import client, engine_answers, remote_address
from weaklink.lab.netns import NetnsBackend


@dataclass(frozen=True)
class BackendChoice:
    name: str = "auto"
    has_program: bool = False  # whether a build to test was given in that form
    has_image: bool = False

    def __post_init__(self) -> None:
        if self.has_program and (self.has_image or self.name == "docker"):
            raise InputError(
                "--openvpn is for the netns backend. With Docker, put the build in an image and use --image."
            )
        if self.has_image and self.name == "netns":
            raise InputError("--image is for the docker backend. With netns, use --openvpn.")


def all_backends() -> list[Backend]:
    return [DockerBackend(), NetnsBackend()]


def remove_leftovers() -> list[str]:
    """The labels of the dead runs whose labs were removed."""
    return [run for backend in all_backends() for run in backend.clean()]


def choose_backend(choice: BackendChoice) -> Backend:
    if (
        choice.name == "docker"
        or choice.has_image
        or (choice.name == "auto" and not choice.has_program and _means_docker())
    ):
        return DockerBackend()
    return NetnsBackend()


def _means_docker() -> bool:
    """A box that does not answer must not be replaced by this machine. Where netns is no way out, Docker's cure is."""
    if sys.platform != "linux" or engine_answers() or remote_address():
        return True
    return os.geteuid() != 0 and bool(find_program(client()))
