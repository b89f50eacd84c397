import _saltern_dunders as _dunders

features = _dunders.Data(lambda: _dunders.data("opts").get("features") or {})
