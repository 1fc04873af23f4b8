"""Where the HTTP server listens, and whom it answers."""

from typing import NamedTuple

from .._core.problems import TaskgenError

DEFAULT_HOST = "127.0.0.1"
TOKEN_VARIABLE = "TASKGEN_SERVE_TOKEN"
_LOCAL = (DEFAULT_HOST, "localhost", "::1")
_EVERY_INTERFACE = ("0.0.0.0", "::", "")
_SHORTEST_TOKEN = 16


class Address(NamedTuple):
    """`names` are those by which a client may reach the server, as a URL spells them."""

    host: str
    port: int
    names: tuple[str, ...]
    token: str | None


def checked_address(
    host: str, port: int, token: str | None, other_names: tuple[str, ...]
) -> Address:
    host = host.strip().lower().strip("[]")
    if (host not in _LOCAL or other_names) and not token:
        raise TaskgenError(
            f"other machines could reach {other_names[0] if host in _LOCAL else host}, so clients "
            f"need a token; set {TOKEN_VARIABLE} to a long secret"
        )
    if token and len(token) < _SHORTEST_TOKEN:
        raise TaskgenError(f"{TOKEN_VARIABLE} needs {_SHORTEST_TOKEN} or more characters")
    if host in _EVERY_INTERFACE and not other_names:
        raise TaskgenError(
            f'the host "{host}" is every interface; give the name or address that clients will '
            "use with --allow-host"
        )
    own = () if host in _EVERY_INTERFACE else (host, *_LOCAL) if host in _LOCAL else (host,)
    names = (
        f"[{name}]" if name.count(":") > 1 and "[" not in name else name
        for name in (*own, *other_names)
    )
    return Address(host, port, tuple(dict.fromkeys(names)), token or None)
