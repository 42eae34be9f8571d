"""The groups of categories on BFCL's leaderboard, as suites. Its files do not hold them: they are in its code."""

from converter.authoring import Json


def _suite(name: str, members: str, weight: str | list[int] = "equal") -> Json:
    return {"name": name, "benchmarks": members.split(), "weight": weight}


_LIVE = "live_simple live_multiple live_parallel live_parallel_multiple"
_SHARED = [
    _suite("non_live", "non_live_simple multiple parallel parallel_multiple"),
    _suite("live", _LIVE, "evals"),
    _suite("irrelevance_detection", "irrelevance live_irrelevance"),
    _suite("multi_turn", "multi_turn_base multi_turn_miss_func multi_turn_miss_param multi_turn_long_context"),
]
SUITES: dict[str | None, list[Json]] = {
    # The overall accuracy of v3 changed between its releases, which the files do not tell apart.
    "v3": [_suite("non_live_simple", "simple java javascript"), *_SHARED],
    "v4": [
        _suite("non_live_simple", "simple_python simple_java simple_javascript"),
        *_SHARED,
        _suite("web_search", "web_search_base web_search_no_snippet"),
        _suite("memory", "memory_kv memory_vector memory_rec_sum"),
        _suite("agentic", "web_search memory"),
        _suite("bfcl_overall", "non_live live irrelevance_detection multi_turn agentic", [10, 10, 10, 30, 40]),
    ],
}
