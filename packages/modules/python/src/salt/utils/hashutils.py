import base64
import hashlib
import hmac

from salt.utils.stringutils import to_bytes


def _text_if_possible(data):
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def base64_b64encode(instr):
    return base64.b64encode(to_bytes(instr)).decode()


def base64_b64decode(instr):
    return _text_if_possible(base64.b64decode(instr))


def base64_encodestring(instr):
    return base64.encodebytes(to_bytes(instr)).decode()


base64_decodestring = base64_b64decode


def _digest(form):
    return lambda instr: hashlib.new(form, to_bytes(instr)).hexdigest()


md5_digest = _digest("md5")
sha1_digest = _digest("sha1")
sha256_digest = _digest("sha256")
sha512_digest = _digest("sha512")


def hmac_compute(string, shared_secret):
    return hmac.new(to_bytes(shared_secret), to_bytes(string), "sha256").hexdigest()


def hmac_signature(string, shared_secret, challenge_hmac):
    expected = base64.b64encode(bytes.fromhex(hmac_compute(string, shared_secret)))
    return hmac.compare_digest(expected, to_bytes(challenge_hmac))


def get_hash(path, form="sha256", chunk_size=65536):
    digest = hashlib.new(form)
    with open(path, "rb") as opened:
        for chunk in iter(lambda: opened.read(chunk_size), b""):
            digest.update(chunk)
    return digest.hexdigest()
