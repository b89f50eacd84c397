def list_to_dict(config):
    return {key: value for item in config for key, value in item.items()}


def remove_hidden_options(config, whitelist):
    kept = ({key: item[key] for key in item if key in whitelist or not key.startswith("_")} for item in config)
    return [item for item in kept if item]
