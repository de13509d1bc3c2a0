"""A file means the same whichever of the two parsers reads it, or a released scenario's hash could change."""

import random
from pathlib import Path

from toolsoak.errors import InputError
from toolsoak.scenario import tree

PIECES = ["a", "b c", "1.10", ": ", ":", " ", "\n", "\n  ", "- ", "[", "]", "{", "}", ", ", "?", " #1", " # c", "&x "]
PIECES += ["*x", "'", '"', "|", ">", "\t", "é", "😀", "\x85", "\u2028", "\\/", "---\n", "::1", "\nj: ", "{{v}}"]
FORMS = ["k: %s", "k: [%s]", "k: {%s}", "- %s\n", "k: '%s'", 'k: "%s"']


def described(value):
    if isinstance(value, tree.Mapping):
        return {key: (described(each), value.places[key]) for key, each in value.items()}
    if isinstance(value, tree.Items):
        return [(described(each), place) for each, place in value.entries()]
    return type(value), value


def read(text):
    try:
        return described(tree._parse.__wrapped__(Path("a.yaml"), text))
    except InputError as error:
        return str(error)


def differs(fast, slow):
    """libyaml may read what the other refuses, such as a tab after a colon."""
    return fast != slow and not isinstance(slow, str)


def test_random_texts_read_the_same(monkeypatch):
    draw = random.Random(1)
    texts = [draw.choice(FORMS) % "".join(draw.choices(PIECES, k=draw.randint(1, 4))) for _ in range(2_000)]
    fast = [*map(read, texts)]
    monkeypatch.setattr(tree, "_OLD_LINE_ENDS", [""])
    assert [text for text, meaning in zip(texts, fast, strict=True) if differs(meaning, read(text))] == []
    assert sum(not isinstance(meaning, str) for meaning in fast) > 500
