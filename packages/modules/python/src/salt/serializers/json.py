import salt.utils.json
from salt.serializers import DeserializationError, SerializationError

available = True


def deserialize(stream_or_string, **options):
    read = salt.utils.json.load if hasattr(stream_or_string, "read") else salt.utils.json.loads
    try:
        return read(stream_or_string, **options)
    except (TypeError, ValueError) as error:
        raise DeserializationError(error) from error


def serialize(obj, **options):
    try:
        return (salt.utils.json.dump if "fp" in options else salt.utils.json.dumps)(obj, **options)
    except (TypeError, ValueError) as error:
        raise SerializationError(error) from error
