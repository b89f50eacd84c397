import ipaddress as _ipaddress

ipaddress = _ipaddress
