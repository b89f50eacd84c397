"""An address may have a prefix length."""

import ipaddress
import re


def _is_address(kind, longest, addr):
    address, has_length, length = str(addr).partition("/")
    try:
        kind(address)
        return not has_length or 1 <= int(length) <= longest
    except ValueError:
        return False


def ipv4_addr(addr):
    return _is_address(ipaddress.IPv4Address, 32, addr)


def ipv6_addr(addr):
    return "%" not in str(addr) and _is_address(ipaddress.IPv6Address, 128, addr)


def ip_addr(addr):
    return ipv4_addr(addr) or ipv6_addr(addr)


def netmask(mask):
    if not isinstance(mask, str) or "/" in mask or not ipv4_addr(mask):
        return False
    return "01" not in format(int(ipaddress.IPv4Address(mask)), "032b")


def mac(addr):
    return re.fullmatch(r"(?i)[\da-f]{2}([-:])[\da-f]{2}(\1[\da-f]{2}){4}", addr) is not None
