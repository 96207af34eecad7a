"""The settings that directives put in effect under OpenVPN 2.6."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from weaklink.configs.grammar import Directive, pushed
from weaklink.configs.transports import transports
from weaklink.errors import InputError, Unreadable
from weaklink.scenario.algorithms import NONE, cipher_names, find_cipher, is_aead
from weaklink.scenario.case import SETTINGS, Value, having
from weaklink.scenario.settings import Trait
from weaklink.scenario.values import boolean

DEFAULT_DATA_CIPHERS = ("AES-256-GCM", "AES-128-GCM", "CHACHA20-POLY1305")
OF_CONNECTION = ("proto", "tun-mtu", "mssfix", "fragment")  # a <connection> block inherits those that come before it
_OF_COMPRESSION = ("comp-lzo", "compress", "comp-noadapt", "allow-compression")
_SIZE_WORDS = {"mssfix": ("mtu", "fixed"), "fragment": ("mtu",)}
_ALIASES = {"ncp-ciphers": "data-ciphers"}
_OF_TLS = (
    "tls-server",
    "ca",
    "capath",
    "cert",
    "pkcs12",
    "dh",
    "peer-fingerprint",
    "tls-auth",
    "tls-crypt",
    "auth-user-pass",
)


class Effect:
    def __init__(self, directives: Sequence[Directive], source: str, *, is_whole: bool = True) -> None:
        """`is_whole` is false where an included file is missing, which may be the one with the keys."""
        self._source, self._is_whole = source, is_whole
        self.notes: list[str] = []
        self.transports = transports(directives, source)
        # The last value wins, and a client tries its first <connection> and its first remote first.
        self.too_late = _after_a_block(directives)
        self.notes += [
            f"`{name}` comes after a <connection> block, which ignores it."
            for name in dict.fromkeys(each.name for each in self.too_late)
        ]
        dropped = {*self.too_late, *_undone_by_migrate(directives)}
        self.in_effect = [each for each in directives if each.connection <= 1 and each not in dropped]
        self.last = {_ALIASES.get(each.name, each.name): each for each in self.in_effect}
        self.unheeded = list(self.too_late)  # these change no setting here, but may with another remote or version
        outside = [each for each in directives if each.name == "mssfix" and not each.connection]
        has_blocks = any(each.connection for each in directives)
        if has_blocks and not (outside and outside[-1].arguments) and self.has("mssfix"):
            self.unheeded.append(self.last.pop("mssfix"))
            self.notes.append("OpenVPN 2.6 heeds a <connection> block's `mssfix` only if one is also given outside it.")
        if self.transports.each[0] == "tcp" and self.has("fragment"):
            self.unheeded.append(self.last["fragment"])
        self._pushed = {pushed(each) for each in directives}
        if any(each.connection > 1 for each in directives):
            self.notes.append("Of the <connection> blocks, the first is taken.")
        if self.transports.any_may_run and len(set(self.transports.each)) > 1:
            self.notes.append(f"It may use UDP or TCP. Taken: the first, {self.transports.each[0].upper()}.")
        self.pulls = self.has("client", "pull")
        serves = self.has("server", "server-bridge", "server-ipv6") or self.word("mode") == "server"
        self.side = "server" if serves else "client" if self.pulls or self.has("tls-client") else "peer"

    def has(self, *names: str) -> bool:
        return any(name in self.last for name in names)

    def word(self, name: str) -> str:
        return self.last[name].first.lower() if name in self.last else ""

    def _typed(self, setting: str, directive: Directive, text: str | None = None) -> Any:
        try:
            return SETTINGS[setting].parse(directive.first if text is None else text)
        except ValueError as error:
            raise InputError(f"{directive.place(self._source)}: {directive.name} {error}") from None

    @property
    def uses_tls(self) -> bool:
        return self.side != "peer" or ((self.has(*_OF_TLS) or not self._is_whole) and not self.has("secret"))

    @property
    def own_cipher(self) -> Directive | None:
        """`cipher` and `data-ciphers-fallback` set one field."""
        stated = [self.last[name] for name in ("cipher", "data-ciphers-fallback") if name in self.last]
        return max(stated, key=lambda each: each.order, default=None)

    def compatible_with(self, version: tuple[int, int]) -> bool:
        found = re.match(r"(\d{1,3})\.(\d{1,3})", self.word("compat-mode"))
        return bool(found and (int(found[1]), int(found[2])) <= version)

    @property
    def fallback(self) -> str | None:
        """What runs with a peer that does not negotiate; None where that one is refused."""
        is_point_to_point = self.side != "server" and not self.pulls
        if self.has("data-ciphers-fallback") or self.compatible_with((2, 3)) or (is_point_to_point and self.own_cipher):
            return find_cipher(self.own_cipher.first) or "an unknown cipher" if self.own_cipher else "BF-CBC"
        return None

    def settings(self) -> dict[str, Value]:
        settings: dict[str, Value] = {"keying": "tls" if self.uses_tls else "static"}
        settings |= {"layout": "server"} if self.side == "server" else {}
        if self.uses_tls or self.has("secret"):
            cipher = self._negotiated_cipher() if self.uses_tls else self._static_cipher()
            settings |= {"cipher": cipher, "auth": self._auth(cipher)}
        else:
            self._refuse_excerpt()
            self.notes.append(
                "Warning: there is no key and no TLS, so OpenVPN would send clear text. "
                "If this is only a fragment of a config, import the whole of it."
            )
            settings |= {"cipher": NONE, "auth": NONE}
        settings |= {"compression": self._compression(), "proto": self.transports.each[0], "dev": self.dev(note=True)}
        return settings | self._tuning(udp=settings["proto"] == "udp")

    def _refuse_excerpt(self) -> None:
        for name in ("cipher", "data-ciphers", "data-ciphers-fallback"):
            if self.has(name) and self.word(name) != NONE:
                raise Unreadable(
                    f"{self.last[name].place(self._source)}: this names a cipher, but no key and no TLS, so it is "
                    "only a part of a config. Name the whole, or add its `client`, `server` or `secret` line."
                )

    def _static_cipher(self) -> str:
        if self.own_cipher:
            return str(self._typed("cipher", self.own_cipher))
        self.notes.append("With a static key and no `cipher`, OpenVPN runs BF-CBC.")
        return "BF-CBC"

    def _negotiated_cipher(self) -> str:
        stated = self.last.get("cipher")
        if stated and self.has("ncp-disable"):
            self.notes.append("`ncp-disable` makes OpenVPN 2.5 and older run `cipher`, as taken here. 2.6 refuses it.")
            return str(self._typed("cipher", stated))
        offered = self.offered_ciphers()
        in_common = [name for name in DEFAULT_DATA_CIPHERS if name in offered]
        cipher = usual_cipher(offered, self.side)
        if self.fallback and self.fallback != cipher:
            line = (
                "`compat-mode`"
                if self.compatible_with((2, 3))
                else "`data-ciphers-fallback`"
                if self.has("data-ciphers-fallback")
                else "`cipher`"
            )
            self.notes.append(
                f"By {line}, {self.fallback} runs with a peer that does not negotiate, such as OpenVPN 2.3. "
                f"If yours is one, add --set cipher={self.fallback}."
            )
        elif stated and (named := self._typed("cipher", stated)) != cipher:
            if self.compatible_with((2, 4)):
                self.notes.append(f"`compat-mode` also offers {named}, which runs with an old peer that has no other.")
            else:
                self.notes.append(
                    f"`cipher {named}` has no effect: with TLS, OpenVPN 2.6 negotiates, and arrives at {cipher}."
                )
        if self.side == "client":
            server = (
                "a 2.6 server with default `data-ciphers`"
                if in_common
                else "a server that takes this file's first choice"
            )
            self.notes.append(f"A client's file cannot settle the cipher. Assumed: {server}, which picks {cipher}.")
        elif cipher not in DEFAULT_DATA_CIPHERS:
            others = next((f"get {name}" for name in offered if name in DEFAULT_DATA_CIPHERS), "be refused")
            self.notes.append(f"Assumed: the clients offer {cipher}. One with default `data-ciphers` would {others}.")
        return cipher

    @property
    def negotiable(self) -> list[str]:
        """The ciphers that it offers; none without TLS."""
        return self.offered_ciphers() if self.uses_tls else []

    def offered_ciphers(self) -> list[str]:
        offered: list[str] = []
        listed = self.last.get("data-ciphers", Directive("data-ciphers", ("DEFAULT",), 0))
        try:
            names = cipher_names(listed.first)
        except ValueError as error:
            raise InputError(f"{listed.place(self._source)}: {listed.name} {error}") from None
        for name in names:
            try:
                offered += (
                    DEFAULT_DATA_CIPHERS if name == "DEFAULT" else [self._typed("cipher", listed, name.lstrip("?"))]
                )
            except InputError:
                if not name.startswith("?") or name == listed.first:  # `?` marks a cipher as optional
                    raise
        added = [self._typed("cipher", self.own_cipher)] if self.own_cipher and self.compatible_with((2, 4)) else []
        return list(dict.fromkeys([*(offered or DEFAULT_DATA_CIPHERS), *added]))

    def _auth(self, cipher: str) -> str:
        digest = str(self._typed("auth", self.last["auth"])) if self.has("auth") else "SHA1"
        if is_aead(cipher) and self.has("auth"):
            self.notes.append(f"`auth {digest}` costs nothing: {cipher} authenticates packets by itself.")
        return digest

    def _compression(self) -> str:
        stated = [self.last[name] for name in ("comp-lzo", "compress") if name in self.last]
        if not stated:
            if self._pushed & {"comp-lzo", "compress"}:
                self.notes.append(
                    "Compression is pushed to the clients, but not set for the server. It is taken as off."
                )
            return "none"
        directive = max(stated, key=lambda each: each.order)
        word = directive.first.lower()
        if word == "migrate":
            self.notes.append("`compress migrate` turns compression off, except for old clients that insist.")
            return "none"
        if directive.name == "comp-lzo":
            is_steady = self.has("comp-noadapt") and self.last["comp-noadapt"].order > directive.order
            adaptive = "lzo" if is_steady else "lzo-adaptive"
            word = {"": adaptive, "adaptive": adaptive, "yes": "lzo", "1": "lzo", "no": "stub", "0": "stub"}.get(
                word, word
            )
        asked = str(self._typed("compression", directive, "stub" if word in ("", "stub-v2") else word))
        if asked != "stub" and self.word("allow-compression") != "yes":
            self.notes.append(
                f"`{directive.name}` compresses nothing that this end sends: OpenVPN 2.6 also wants "
                "`allow-compression yes`. Only its framing remains, which is `compression: stub`."
            )
            return "stub"
        return asked

    @property
    def states_dev(self) -> bool:
        return any(self.word(name)[:3] in ("tun", "tap") for name in ("dev-type", "dev"))

    def dev(self, *, note: bool = False) -> str:
        for word in (self.word("dev-type"), self.word("dev")):
            if word[:3] in ("tun", "tap"):
                return word[:3]
        assumed = "tap" if self.has("server-bridge") else "tun"
        self.notes += [f"Neither `dev` nor `dev-type` says tun or tap. Assumed: {assumed}."] * note
        return assumed

    def _tuning(self, *, udp: bool) -> dict[str, Value]:
        found: dict[str, Value] = {}
        for setting in having(Trait.DIRECTIVE):
            if not (directive := self.last.get(setting.replace("_", "-"))):
                continue
            if setting in ("fragment", "fast_io") and not udp:
                self.notes.append(f"`{directive.name}` works only over UDP, so it is left out.")
            elif SETTINGS[setting].parse is boolean:
                found[setting] = True
            elif directive.arguments or setting != "mssfix":
                found[setting] = self._typed(setting, self._as_number(directive))
                if setting in _SIZE_WORDS and found[setting] and (word := self._word_after_size(directive)):
                    found[setting] = f"{found[setting]} {word}"
        return {setting: value for setting, value in found.items() if value is not None}

    def _word_after_size(self, last: Directive) -> str:
        """A later line undoes neither mssfix's `fixed` nor fragment's `mtu`, unless it is a bare `mssfix`."""
        known, lasting = _SIZE_WORDS[last.name], ""
        for each in (each for each in self.in_effect if each.name == last.name):
            if each.arguments[1:2] == (known[-1],):
                lasting = known[-1]
            elif not each.arguments:
                lasting = ""
        word = "".join(last.arguments[1:2])
        if word and word not in known:
            self.notes.append(f"OpenVPN ignores the word after `{last.name}`'s size; it knows {' and '.join(known)}.")
        return lasting or (word if word in known else "")

    def _as_number(self, directive: Directive) -> Directive:
        """OpenVPN reads a number's digits, and ignores whatever follows them, such as `;` or `k`."""
        if not (found := re.fullmatch(r"(\d{1,12})(\D.*)", directive.first, re.ASCII)):
            return directive
        if found[2][0].isalpha():
            raise InputError(
                f"{directive.place(self._source)}: OpenVPN knows no units, and would read this {directive.name} as "
                f"{found[1]}. Write the number out."
            )
        self.notes.append(f"`{directive.name}` is {found[1]}: OpenVPN ignores what follows the digits.")
        return replace(directive, arguments=(found[1], *directive.arguments[1:]))


def usual_cipher(offered: Sequence[str], side: str) -> str:
    """Returns what runs with a far end that has OpenVPN 2.6's defaults, or else takes this end's first choice."""
    in_common = [name for name in DEFAULT_DATA_CIPHERS if name in offered]
    return in_common[0] if side == "client" and in_common else offered[0]


def _after_a_block(directives: Sequence[Directive]) -> list[Directive]:
    from_the_first = itertools.dropwhile(lambda each: not each.connection, directives)
    return [each for each in from_the_first if not each.connection and each.name in OF_CONNECTION]


def _undone_by_migrate(directives: Sequence[Directive]) -> list[Directive]:
    """`compress migrate` clears all that was said of compression before it."""
    last = max((each.order for each in directives if (each.name, each.first) == ("compress", "migrate")), default=0)
    return [each for each in directives if each.order < last and each.name in _OF_COMPRESSION]
