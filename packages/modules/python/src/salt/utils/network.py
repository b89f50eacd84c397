"""This machine's addresses are Saltern's `network` functions."""

import ipaddress
import socket

from salt._bridge import ours

interfaces = _get_interfaces = ours("network.interfaces")
interface = ours("network.interface")
interface_ip = ours("network.interface_ip")
hw_addr = ours("network.hw_addr")
subnets = ours("network.subnets")
subnets6 = ours("network.subnets6")
get_fqhostname = ours("network.get_fqdn")


def _clear_interfaces():
    """Nothing is kept between calls."""


def _lister(name):
    def addresses(interface=None, include_loopback=False, interface_data=None):
        if interface_data is not None and interface_data != interfaces():
            raise ValueError("Only the addresses of this machine's interfaces can be listed")
        return ours(name)(include_loopback=include_loopback, **({"interface": interface} if interface else {}))

    return addresses


ip_addrs = _lister("network.ip_addrs")
ip_addrs6 = _lister("network.ip_addrs6")


def calc_net(ipaddr, netmask=None):
    return str(ipaddress.ip_network(ipaddr if netmask is None else "{}/{}".format(ipaddr, netmask), strict=False))


def get_net_start(ipaddr, netmask):
    return calc_net(ipaddr, netmask).partition("/")[0]


def get_net_size(mask):
    return ipaddress.ip_network("0.0.0.0/" + mask).prefixlen


def cidr_to_ipv4_netmask(cidr_bits):
    return str(ipaddress.ip_network((0, int(cidr_bits))).netmask) if 1 <= int(cidr_bits) <= 32 else ""


def _parsed(parse, text):
    try:
        return parse(text)
    except ValueError:
        return None


def in_subnet(cidr, addr=None):
    network = _parsed(ipaddress.ip_network, cidr)
    if network is None:
        return False
    addresses = ip_addrs() + ip_addrs6() if addr is None else addr if isinstance(addr, (list, tuple)) else [addr]
    return any(ipaddress.ip_address(one) in network for one in addresses)


def is_ipv4(ip_addr):
    return _parsed(ipaddress.IPv4Address, ip_addr) is not None


def is_ipv6(ip_addr):
    return _parsed(ipaddress.IPv6Address, ip_addr) is not None


def is_ip(ip_addr):
    return is_ipv4(ip_addr) or is_ipv6(ip_addr)


def is_ipv4_subnet(cidr):
    return "/" in str(cidr) and _parsed(ipaddress.IPv4Network, cidr) is not None


def is_ipv6_subnet(cidr):
    return "/" in str(cidr) and _parsed(ipaddress.IPv6Network, cidr) is not None


def is_subnet(cidr):
    return is_ipv4_subnet(cidr) or is_ipv6_subnet(cidr)


def host_to_ips(host):
    try:
        return [found[4][0] for found in socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)]
    except OSError:
        return None


def ip_to_host(ip):
    try:
        return socket.gethostbyaddr(ip)[0]
    except OSError:
        return None
