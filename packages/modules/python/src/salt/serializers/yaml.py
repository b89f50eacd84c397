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
    try:
        text = salt.utils.yaml.safe_dump(obj, **dict({"allow_unicode": False}, **options))
    except salt.utils.yaml.YAMLError as error:
        raise SerializationError(error) from error
    return re.sub(r"\n(\.\.\.\n)?\Z", "", text)
