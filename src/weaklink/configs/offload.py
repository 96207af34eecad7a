"""Whether a config can use kernel offload (DCO), by the rules of dco_check_option in OpenVPN's dco.c."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from weaklink.configs.effect import Effect
from weaklink.configs.grammar import Directive, pushed

OFFLOADED_CIPHERS = ("AES-256-GCM", "AES-128-GCM", "CHACHA20-POLY1305", "AES-192-GCM")
COMPRESSING = ("comp-lzo", "compress")
_NEVER = {
    "disable-dco": "it turns offload off",
    "fragment": "the kernel does not fragment",
    "http-proxy": "the kernel cannot use a proxy",
    "socks-proxy": "the kernel cannot use a proxy",
    "management-query-proxy": "the kernel cannot use a proxy",
    "scramble": "the kernel would not scramble the packets",
}
_NO_COMPRESSION = "the kernel has no compression, nor its framing"
IF_NONE_IS_PUSHED = "only if its server pushes no compression; otherwise the client aborts"


@dataclass(frozen=True)
class Blocker:
    """Something in a config, or missing from it, that turns kernel offload off."""

    directive: str
    line: int | None
    why: str
    only_in_2_6: bool = False
    file: str = ""  # the included file that the line is in

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file else f"line {self.line}"
        return f"{place}, `{self.directive}`: {self.why}" if self.line else self.why


def blockers(directives: Sequence[Directive], effect: Effect) -> list[Blocker]:
    return sorted(set(_blockers(directives, effect)), key=lambda each: (each.file, each.line or 0, each.directive))


def versions_with_offload(found: Sequence[Blocker]) -> set[str]:
    """Returns the versions of OpenVPN that these leave it on for."""
    if not found:
        return {"2.6", "2.7"}
    return {"2.7"} if all(each.only_in_2_6 for each in found) else set()


def _blockers(directives: Sequence[Directive], effect: Effect) -> Iterator[Blocker]:
    def at(name: str, why: str, *, only_in_2_6: bool = False) -> Blocker:
        found = effect.last.get(name, Directive(name, (), 0))
        return Blocker(found.name, found.line or None, why, only_in_2_6, found.file)

    last_of_each = {(each.name, each.connection): each for each in directives}
    for each in last_of_each.values():
        if each.name in _NEVER and each not in effect.too_late and (each.name, each.first) != ("fragment", "0"):
            yield Blocker(each.name, each.line, _NEVER[each.name], file=each.file)
    for each in effect.in_effect:
        if each.name in COMPRESSING and each.first != "migrate":
            yield Blocker(each.name, each.line, _NO_COMPRESSION, file=each.file)
        elif pushed(each) in COMPRESSING:
            yield Blocker(f"push {pushed(each)}", each.line, _NO_COMPRESSION, file=each.file)
    if effect.word("allow-compression") in ("asym", "yes"):
        yield at("allow-compression", "it lets the other end compress")
    if effect.dev() == "tap":
        yield at("dev-type" if effect.has("dev-type") else "dev", "the kernel takes only tun")
    elif effect.side == "server" and effect.word("topology") != "subnet":
        why = "a server needs `topology subnet`" + ", which is the default only from 2.7 on" * (
            not effect.has("topology")
        )
        yield at("topology", why, only_in_2_6=not effect.has("topology"))
    if not effect.uses_tls:
        yield at("secret", "the kernel needs TLS")
        return
    listed = effect.last.get("data-ciphers")
    for cipher in (each for each in effect.offered_ciphers() if each not in OFFLOADED_CIPHERS):
        is_listed = listed and cipher.upper() in listed.first.upper()
        yield at(
            "data-ciphers" if is_listed or not effect.own_cipher else effect.own_cipher.name,
            f"the kernel lacks {cipher}",
        )
    if effect.fallback and effect.fallback not in OFFLOADED_CIPHERS:
        yield at(effect.own_cipher.name if effect.own_cipher else "compat-mode", f"the kernel lacks {effect.fallback}")
    if effect.has("ncp-disable"):
        yield at("ncp-disable", "no OpenVPN with offload takes it")


def in_words(found: Sequence[Blocker], effect: Effect) -> list[str]:
    if not found:
        condition = f" {IF_NONE_IS_PUSHED}" if effect.pulls else ""
        return [f"Kernel offload (DCO): this config can use it{condition}."]
    verdict = "can use it only from OpenVPN 2.7 on" if versions_with_offload(found) else "cannot use it"
    return [f"Kernel offload (DCO): this config {verdict}.", *(f"- {each}" for each in found[:30])]
