"""The markers that follow from what a test uses, so that `make quick` can leave it out with nobody having to say so."""

import inspect

_REAL_MODEL = {"ollama_url", "llama_url", "real_ollama", "real_llama_server"}
_SERVICE = {*_REAL_MODEL, "Postgres", "Redis", "chromium", "open_mcp", "real_servers", "postgres"}
_PROCESS = {"subprocess", "serving"}
_SLOW_PATHS = (  # most of their tests run several sweeps, or a whole program
    *("api/", "mcp_tools/", "proxy/", "release/", "review/", "worker/", "chats/test_airline", "infra/test_nights"),
    *("sweep/test_default_slots", "sweep/test_judge_faults", "sweep/test_judge_questions"),
    *("search/test_find", "sweep/test_judge", "sweep/test_slots", "sweep/test_run", "sweep/test_servers"),
)


def markers_for(item):
    used = _used_by(item)
    marks = {"real_model": _REAL_MODEL, "service": _SERVICE, "slow": _PROCESS}
    by_path = ["slow"] if item.nodeid.removeprefix("tests/").startswith(_SLOW_PATHS) else []
    return [marker for marker, names in marks.items() if used & names] + by_path


def _used_by(item):
    """The test's fixtures, its parameters' ids, and the names in its code and in its fixtures'."""
    fixtures = [definitions[-1].func for definitions in item._fixtureinfo.name2fixturedefs.values()]
    ids = item.callspec.id.split("-") if hasattr(item, "callspec") else []
    names = {*item.fixturenames, *ids}
    for function in map(inspect.unwrap, [item.function, *fixtures]):
        if function.__module__.startswith("tests."):
            _add_names(function.__code__, function.__globals__, names)
    return names


def _add_names(code, namespace, names):
    """Follows nested functions, and calls of other functions of the same file."""
    for name in set(code.co_names) - names:
        names.add(name)
        if inspect.isfunction(called := inspect.unwrap(namespace.get(name))) and called.__globals__ is namespace:
            _add_names(called.__code__, namespace, names)
    for inner in filter(inspect.iscode, code.co_consts):
        _add_names(inner, namespace, names)
