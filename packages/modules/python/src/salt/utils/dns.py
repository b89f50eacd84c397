import contextlib
import ipaddress
import re


def _network(text):
    """Without a mask, an IPv4 address stands for the network of its class."""
    if "/" not in text and ":" not in text:
        first = int(text.partition(".")[0])
        text += "/8" if first < 128 else "/16" if first < 192 else "/24"
    return ipaddress.ip_network(text, strict=False)


def parse_resolv(src="/etc/resolv.conf"):
    try:
        with open(src, encoding="utf-8", errors="replace") as opened:
            lines = [re.split(r"(?:^|\s)[#;]", line)[0].split() for line in opened]
    except OSError:
        return {}
    servers, found = [], {"sortlist": [], "domain": "", "search": [], "options": []}
    for keyword, *words in (line for line in lines if len(line) > 1):
        with contextlib.suppress(ValueError):
            if keyword == "nameserver":
                servers.append(ipaddress.ip_address(words[0]))
            elif keyword == "sortlist":
                found[keyword].extend(map(_network, words))
            elif keyword == "options":
                found[keyword].extend(words)
            elif keyword in found:
                found[keyword] = words[0] if keyword == "domain" else words
    servers = list(dict.fromkeys(servers))
    by_version = {"ip{}_nameservers".format(n): [str(one) for one in servers if one.version == n] for n in (4, 6)}
    found["sortlist"] = [network.with_netmask for network in found["sortlist"]]
    return dict({"nameservers": list(map(str, servers))}, **by_version, **found)
