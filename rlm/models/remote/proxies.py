"""Keeps calls to this machine away from a proxy, which would see the documents' text."""

import ipaddress
import os
from urllib.parse import urlsplit
from urllib.request import getproxies

_USUAL_HOSTS = ("localhost", "127.0.0.1", "::1")
_ADDRESS_VARIABLES = ("_API_BASE", "_BASE_URL")


def exempt_this_machine(api_base: str | None) -> bool:
    """Add this machine's names to NO_PROXY, which all of litellm's clients read. True if any was new."""
    proxies = getproxies()
    if not proxies.keys() - {"no"}:
        return False
    addresses = [value for name, value in os.environ.items() if name.endswith(_ADDRESS_VARIABLES)]
    named = filter(_is_this_machine, map(_host, [api_base or "", *addresses]))
    listed = [host.strip() for host in proxies.get("no", "").split(",") if host.strip()]
    missing = [host for host in dict.fromkeys([*_USUAL_HOSTS, *named]) if host not in listed]
    if not missing or "*" in listed:
        return False
    for scheme, proxy in proxies.items():
        # On macOS and Windows, the system's own settings count only while no such variable is set.
        os.environ.setdefault(f"{scheme}_proxy", proxy)
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(listed + missing)
    return True


def _host(address: str) -> str:
    try:
        return urlsplit(address).hostname or ""
    except ValueError:
        return ""


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
