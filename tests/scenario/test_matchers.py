import itertools
import random

import pytest

from toolsoak.matching.matchers import (
    KEYWORDS,
    MISSING,
    MODIFIERS,
    STORED_PROSE,
    describe,
    example,
    matches,
    mismatch,
    pair_up,
)

# A matcher, values that it passes, values that it fails.
TABLE = [
    ("ollama", ["ollama"], ["Ollama", "ollama ", ["ollama"], None, MISSING]),
    ("caf\u00e9", ["cafe\u0301"], ["cafe"]),
    (1, [1, 1.0], [True, "1", 2, [1]]),
    (True, [True], [1, 1.0, "true", False]),
    (0, [0, 0.0], [False, None, "", MISSING]),
    (None, [None], [MISSING, "", 0, False]),
    ([1, "a"], [[1, "a"]], [["a", 1], [1], [1, "a", 2], [True, "a"], "1a"]),
    ({"to": {"contains": "a"}}, [{"to": "bA", "cc": 1}], [{}, {"to": "b"}, "to", MISSING]),
    ({"equals": {"contains": [1]}}, [{"contains": [1.0]}], [{"contains": [True]}, {"contains": [1], "a": 1}, "1"]),
    ({"ignore_case": "Straße 5"}, ["STRASSE\u202f5"], ["Straße 55", 5]),
    ({"lax": "April 1, 2024"}, ["april_1/2024"], ["April 2, 2024", None]),
    ({"contains": "T-17"}, ["see t\u201117."], ["T 17", {"T-17": 1}, ["a T-17"], MISSING]),
    ({"contains": ["a", "b"]}, ["b, a", ["b", "c", "a"]], ["a", ["a"]]),
    ({"contains": {"at_least": 5}}, [[1, 7]], [[1, 2], []]),
    ({"contains": 11434}, ["port 11434", [11434]], [11434, "1143"]),
    ({"regex": r"^T-\d{2}(a|b)?[^\sx]$"}, ["T-12a!"], ["t-12a!", "T-12 ", 12]),
    ({"regex": r"(?i)(?=.*late)\bflight\b.*"}, ["Flight is late"], ["flight"]),
    ({"regex": r"(\w+) \1", "example": "ha ha"}, ["so so"], ["a b"]),
    ({"near": 1.0, "tolerance": 0.1}, [1.1, 0.9, 1], [1.11, True, "1", float("nan"), float("inf"), 10**400]),
    ({"at_least": 1, "at_most": 9}, [1, 9, 2.5], [0, 10, True, "5", float("nan")]),
    ({"contains_number": 1234.5}, ["$1,234.50.", "3-1234.5"], ["91234.5", "1234.56", "-1234.5", 1234.5, "9" * 5000]),
    ({"contains_number": 1550}, ["$1{,}550$", "1\u202f550 €", "1\\,550", "1 550"], ["1\u202f5501"]),
    ({"contains_number": -3, "tolerance": 0.5}, ["it is −3.2°", "(-3)"], ["3", "2-3"]),
    ({"of_type": "integer"}, [5], [5.0, True, "5"]),
    ({"unordered": [{"contains": "a"}, "ab"]}, [["ab", "ac"], ["ac", "ab"]], [["ab"], ["ac", "ac"], ["ab"] * 3]),
    ({"each": {"at_most": 3}, "length": 2}, [[1, 3]], [[1, 4], [1], "ab"]),
    ({"length": {"at_least": 3}}, ["abc", [1, 2, 3]], ["ab", 333]),
    ({"fields": {"length": 2}}, [{"length": 2, "width": 1}], [[1, 2], {}]),
    ({"only_fields": {"a": {"optional": 1}}}, [{}, {"a": 1}], [{"a": 1, "b": 1}, {"a": 2}, []]),
    ({"absent": True}, [MISSING], [None, "", False]),
    ({"absent": False}, [None, ""], [MISSING]),
    ({"optional": 5}, [MISSING, 5], [None, 6]),
    ({"one_of": [{"absent": True}, "a"]}, [MISSING, "a"], ["b"]),
    ({"all_of": [{"contains": "a"}, {"contains_number": 7}, {"regex": "z$"}]}, ["a 7 z"], ["a 7", "7 z"]),
    ({"contains": "done", "not": {"contains": "error"}}, ["Done."], ["done, with an error", "no"]),
    ({"not": 1}, [True, 2, MISSING], [1]),
]


@pytest.mark.parametrize(("matcher", "right", "wrong"), TABLE, ids=[str(row[0]) for row in TABLE])
def test_matcher(matcher, right, wrong):
    assert [value for value in right if not matches(matcher, value)] == []
    assert [value for value in wrong if matches(matcher, value)] == []
    assert matches(matcher, example(matcher))
    assert describe(matcher)


def test_the_table_covers_every_matcher():
    covered = {key for matcher, _, _ in TABLE if isinstance(matcher, dict) for key in matcher}
    assert covered >= KEYWORDS - MODIFIERS - STORED_PROSE.keys()


@pytest.mark.parametrize(
    ("matcher", "words"),
    [
        ({"near": 9.8, "tolerance": 0.1}, "9.8 ± 0.1"),
        ({"optional": {"one_of": ["a", True]}}, '"a" or true or left out'),
        ({"to": [{"ignore_case": "é"}]}, '{to: ["é" in any case]}'),
    ],
)
def test_describe(matcher, words):
    assert describe(matcher) == words


def test_an_argument_may_be_named_like_a_matcher():
    assert mismatch({"length": 3, "near": "home"}, {"length": 3, "near": "home"}) is None
    assert mismatch({"length": 3, "near": "home"}, {"length": 3}) == "near"


def test_a_regex_that_backtracks_for_ever_gives_up():
    assert not matches({"regex": r"^(a|aa)+$"}, "a" * 200 + "!")


def test_pairing_is_as_large_as_any_found_by_brute_force():
    rng = random.Random(1)
    for _ in range(300):
        edges = {pair for pair in itertools.product(range(4), repeat=2) if rng.random() < 0.4}
        pairs = pair_up(range(4), range(4), lambda wanted, given, edges=edges: (wanted, given) in edges)
        assert set(pairs.items()) <= edges
        assert len(set(pairs.values())) == len(pairs)
        assert len(pairs) == max(len(edges & set(enumerate(order))) for order in itertools.permutations(range(4)))
