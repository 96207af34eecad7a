"""Which commit is the base for an event on GitHub. Its checkout is usually shallow, so this fetches what is missing."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from weaklink.errors import InputError, quoted
from weaklink.repository.git import GitFailed, commit_of, fetching, find_commit, git, in_words, is_relative, listed
from weaklink.streams import say

_NO_COMMIT = re.compile(r"0{40,64}")  # what a branch's first push comes after


def has_no_base(event_name: str, event: Mapping[str, Any], ref: str) -> bool:
    """Says whether the event is no change: a schedule, or a run by hand or a first push on the default branch."""
    is_on_default = ref == f"refs/heads/{_default_branch(event)}"
    is_first_push = event_name == "push" and bool(_NO_COMMIT.fullmatch(event.get("before") or ""))
    return event_name == "schedule" or (is_on_default and (event_name == "workflow_dispatch" or is_first_push))


def has_a_base(event_name: str, event: Mapping[str, Any]) -> bool:
    return event_name in ("push", "workflow_dispatch") or bool({"pull_request", "merge_group"} & event.keys())


def base_commit(top: Path, given: str, event_name: str, event: Mapping[str, Any]) -> str:
    """Returns its full name, once it and its submodules' commits are in the checkout."""
    if not (given or has_a_base(event_name, event)):
        raise InputError(f"weaklink knows no base for the event {event_name or 'at hand'}. Give the action a base-ref.")
    ref = given or _ref_for(top, event_name, event)
    commit = _default_branchs_tip(top, event) if _NO_COMMIT.fullmatch(ref) else _fetched(top, ref)
    _fetch_submodules(top, commit)
    return commit


def _ref_for(top: Path, event_name: str, event: Mapping[str, Any]) -> str:
    if request := event.get("pull_request"):
        # GitHub checks out a merge with the base branch as it is now, which can be well past `base.sha`.
        header = git(top, "cat-file", "commit", "HEAD").partition("\n\n")[0]
        parents, head = re.findall(r"(?m)^parent (\w+)$", header), request.get("head", {}).get("sha")
        if event_name == "pull_request_target" and head not in (find_commit(top, "HEAD"), *parents[1:]):
            raise InputError("On pull_request_target, the checkout lacks the change. Run the action on pull_request.")
        return str(parents[0] if len(parents) == 2 and head in (None, parents[1]) else request["base"]["sha"])
    if group := event.get("merge_group"):
        return str(group["base_sha"])
    return str(event.get("before") or "0" * 40)


def _default_branch(event: Mapping[str, Any]) -> str:
    return str(event.get("repository", {}).get("default_branch") or "")


def _default_branchs_tip(top: Path, event: Mapping[str, Any]) -> str:
    branch = _default_branch(event)
    if _fetch(top, f"refs/heads/{branch}" if branch else "HEAD"):
        return commit_of(top, "FETCH_HEAD")
    return commit_of(top, f"origin/{branch or 'HEAD'}")


def _fetched(top: Path, ref: str) -> str:
    with suppress(GitFailed):
        if commit := find_commit(top, ref):
            return commit
    if not _fetch(top, ref):
        raise InputError(
            f"The base {quoted(ref)} is not in this checkout and could not be fetched, so nothing was compared. "
            f"Fetch it before this step: `{in_words(top, fetching(top, ref))}`. "
            "If a forced push has removed it, give the action a base-ref."
        )
    return commit_of(top, ref if is_relative(ref) else "FETCH_HEAD")


def _fetch(top: Path, ref: str) -> bool:
    command, *arguments = fetching(top, ref)
    try:
        git(top, command, "--quiet", "--no-tags", "--no-recurse-submodules", *arguments)
    except GitFailed as error:
        say(error)
        return False
    return True


def _fetch_submodules(top: Path, commit: str) -> None:
    """Only those that are checked out. The gate says so if it needs one that is missing."""
    for entry in listed(top, "ls-tree", "-r", "-z", commit):
        (_, kind, held), folder = entry.split("\t", 1)[0].split(), top / entry.split("\t", 1)[1]
        if kind == "commit" and (folder / ".git").exists() and (find_commit(folder, held) or _fetch(folder, held)):
            _fetch_submodules(folder, held)
