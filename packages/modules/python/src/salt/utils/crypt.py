import hashlib


def pem_finger(path=None, key=None, sum_type="sha256"):
    """Of a file, only the lines between the first and the last count."""
    if not key:
        try:
            with open(path, "rb") as opened:
                key = b"".join([line for line in opened if line.strip()][1:-1]).replace(b"\r\n", b"\n")
        except OSError:
            return ""
    digest = hashlib.new(sum_type, key.encode() if isinstance(key, str) else key).digest()
    return ":".join(format(byte, "02x") for byte in digest)
