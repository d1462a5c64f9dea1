"""What kind of host an endpoint is on."""

import ipaddress
import os
from urllib.parse import urlsplit

_LOCAL_ENDINGS = (".localhost", ".local", ".lan", ".home.arpa", ".docker.internal")
_PROXY_NAMES = ("http_proxy", "https_proxy", "all_proxy")


def shown(address: str) -> str:
    """The host and port. The rest of an address may hold a secret."""
    return urlsplit(address).netloc.rpartition("@")[2]


def is_this_machine(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback or ipaddress.ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def is_local(address: str) -> bool:
    """Whether it is on this machine or on a private network."""
    host = urlsplit(address).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return bool(host) and ("." not in host or host.endswith(_LOCAL_ENDINGS))


def keep_from_proxy(address: str) -> None:
    """Keep requests to this machine from a proxy, which would read them and could not deliver them.

    litellm has no setting for one request, so the host is added to NO_PROXY.
    """
    if not is_this_machine(address) or not any(name.lower() in _PROXY_NAMES for name in os.environ):
        return
    name = "no_proxy" if "no_proxy" in os.environ else "NO_PROXY"
    hosts = [host.strip() for host in os.environ.get(name, "").split(",") if host.strip()]
    if not {"*", urlsplit(address).hostname} & set(hosts):
        os.environ[name] = ",".join([*hosts, urlsplit(address).hostname or ""])
