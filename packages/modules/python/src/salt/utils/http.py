from salt._bridge import ours


def query(url, method="GET", opts=None, backend=None, **kwargs):
    return ours("http.query")(url, method=method, **{key: one for key, one in kwargs.items() if one is not None})
