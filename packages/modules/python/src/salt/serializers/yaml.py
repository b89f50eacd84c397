import re

import salt.utils.yaml
from salt.serializers import DeserializationError, SerializationError

available = True


def deserialize(stream_or_string):
    try:
        return salt.utils.yaml._parse(stream_or_string, is_standard=True)
    except salt.utils.yaml.YAMLError as error:
        raise DeserializationError(error) from error


def serialize(obj, **options):
    arranged = salt.utils.yaml._arranged(obj, options.get("sort_keys", True), kept=())
    try:
        text = salt.utils.yaml.safe_dump(arranged, **{"allow_unicode": False, **options, "sort_keys": False})
    except salt.utils.yaml.YAMLError as error:
        raise SerializationError(error) from error
    return re.sub(r"\n(\.\.\.\n)?\Z", "", text)
