"""E-mail addresses and URLs. Unless told otherwise, they are in domains reserved for examples."""

import re
import string
from functools import cache, lru_cache
from typing import Literal, TypeAlias, get_args

from ._builtin import DefaultBound, Draw, ParameterError, bounds, builtin
from ._context import Context
from ._limits import Length, Name
from ._words import one_of_groups, phrases

_Provider: TypeAlias = Literal["youtube", "vimeo", "twitch", "dailymotion", "generic"]
_Protocol: TypeAlias = Literal["http", "https", "rtsp", "rtmp", "mms"]
_WEB = ("http", "https")
# An address, the characters of the id that ends it, and the id's length.
_SITES = {
    "youtube": ("www.youtube.com/watch?v=", string.ascii_letters + string.digits + "-_", 11),
    "vimeo": ("vimeo.com/", "123456789", 9),
    "dailymotion": ("www.dailymotion.com/video/x", string.ascii_lowercase + string.digits, 6),
}


@builtin(yields="string")
def generate_email(
    max_length: Length = DefaultBound(40),  # noqa: B008
    min_length: Length = DefaultBound(6),  # noqa: B008
    organization: str | None = None,
    domains: list[Name] | None = None,
) -> Draw:
    """A person's e-mail address."""
    low, high = bounds("min_length", min_length, "max_length", max_length)
    if domains:
        hosts = [_host(domain.strip().removeprefix("@"), "domains") for domain in domains]
    elif organization and re.fullmatch(r"@?[\w-]+(\.[\w-]+)+", organization):
        hosts = [organization.removeprefix("@").lower()]
    elif organization:
        hosts = [re.sub(r"[\W_]+", "", organization.lower()) + ".example"]
    else:
        hosts = list(phrases("web", "mail_domains"))
    return _addresses(tuple(hosts), low, high)


# An app has many arguments that take an address, and listing them is slow.
@lru_cache(maxsize=16)
def _addresses(hosts: tuple[str, ...], low: int, high: int) -> Draw:
    # Each later group of styles is used only if no earlier one has an address that fits.
    for styles in _mailboxes():
        groups = [
            [f"{box}@{host}" for box in style if low <= len(box) + 1 + len(host) <= high]
            for host in hosts
            for style in styles
        ]
        if any(groups):
            return one_of_groups(groups)
    raise ParameterError(
        f"no address at {hosts[0]} has {low} to {high} characters; widen the lengths, or give "
        '"domains" of a length that suits them',
        "max_length" if high < len(hosts[0]) + 3 else "min_length",
    )


@builtin(yields="string")
def generate_url(include_protocol: bool = True, domains: list[Name] | None = None) -> Draw:
    """A page's URL."""
    sites = []
    for domain in domains or phrases("web", "domains"):
        scheme, _, host = domain.strip().rstrip("/").rpartition("://")
        sites.append(f"{scheme or 'https'}://" * include_protocol + _host(host, "domains"))
    pages = phrases("web", "page")
    return lambda context: f"{context.random.choice(sites)}/{context.random.choice(pages)}"


@builtin(yields="string")
def generate_stream_url(
    providers: list[_Provider] | None = None, protocols: list[_Protocol] | None = None
) -> Draw:
    """The URL of a video or a live stream."""
    schemes: dict[str, list[str]] = {}
    for provider in providers or get_args(_Provider):
        usual = ["https", "rtsp", "rtmp"] if provider == "generic" else ["https"]
        if served := [one for one in protocols or usual if provider == "generic" or one in _WEB]:
            schemes[provider] = served
    if not schemes:
        raise ParameterError(
            'these providers serve only http and https; add one, or the provider "generic"',
            "protocols",
        )
    names, channels = list(schemes), phrases("web", "channel")

    def draw(context: Context) -> str:
        random = context.random
        provider = random.choice(names)
        scheme = random.choice(schemes[provider])
        if provider in _SITES:
            address, characters, length = _SITES[provider]
            return f"{scheme}://{address}{''.join(random.choices(characters, k=length))}"
        if provider == "twitch":
            return f"{scheme}://www.twitch.tv/{random.choice(channels)}"
        playlist = ".m3u8" if scheme in _WEB else ""
        return f"{scheme}://stream.example.com/live/{random.choice(channels)}{playlist}"

    return draw


def _host(text: str, parameter: str) -> str:
    if not re.fullmatch(r"[^\s@]+", text):
        raise ParameterError(f'"{text}" is not a domain; write one like example.com', parameter)
    return text


@cache
def _mailboxes() -> list[list[list[str]]]:
    firsts, lasts = (map(str.lower, phrases("common", f"{one}_name")) for one in ("first", "last"))
    surnames = list(lasts)
    people = [(first, last) for first in firsts for last in surnames]
    usual = ["{0}.{1}", "{0[0]}{1}", "{0}{1}", "{0}_{1}", "{0}.{1[0]}"]
    rare = [
        "{0}",
        "{0[0]}{1[0]}",
        "{0}.{1}.office",
        "{0}.{1}.purchasing",
        "{0}.{1}.customer.support",
    ]
    return [
        [list(dict.fromkeys(style.format(*person) for person in people)) for style in styles]
        for styles in (usual, rare)
    ]
