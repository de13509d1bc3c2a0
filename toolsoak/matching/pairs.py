"""Which value a text gives to which subject, in prose, lists and tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise
from typing import Any

from toolsoak.english.amounts import amounts_in
from toolsoak.english.spelling import plain_text
from toolsoak.english.stance import is_asserted, is_denied, is_stated
from toolsoak.matching.statements import mentions

_ASIDE = r"(?: ?\([^()\n]*\))?"
_LISTED = re.compile(rf"{_ASIDE}(?:(?:,? (?:and|&|vs|versus|x|\+)|,| ?/) ?(?:the )?|[^\w\n:]*\n+• [^\w\n]*)")
_SAME_CLAUSE, _LABEL, _HEADING, _SAME_SENTENCE, _NEW_THOUGHT, _NEARBY, _APART = 10, 9, 7, 6, 4, 3, 0
"""How firmly the words between a subject and a value tie them together."""
_FEW_WORDS = 6
_VERB = re.compile(rf"{_ASIDE} (?:\w+ )?(?:is|are|was|were|has|have|will|did|could|stay\w*|remain\w*)\b")
_DESCRIBED = re.compile(r", which \w+ (?:on |at )?")
_TURN = re.compile(r"[;|]|\b(?:but|while|whereas|however|although|though|next|then|others?|rest|else)\b")


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    is_subject: bool
    rows: frozenset[int]
    """The pairs whose subject or value this is."""
    is_figure: bool


@dataclass(frozen=True)
class Link:
    subject: Mention
    value: Mention
    firm: bool
    """It can hardly be read in another way."""

    @property
    def rows(self) -> frozenset[int]:
        return self.subject.rows & self.value.rows


def has_pairs(pairs: dict[str, Any], text: str) -> bool:
    text = plain_text(text)
    optional = [isinstance(value, dict) for value in pairs.values()]
    values = [value["optional"] if isinstance(value, dict) else value for value in pairs.values()]
    found = _mentions(list(pairs), values, text)
    links = [*_links(found, text)]
    said = {row for link in links for row in link.rows}
    wrong = [link for link in links if not link.rows and _is_meant(link.value, text)]
    # One loose link may be a misreading. A swap makes two.
    mixed_up = any(link.firm for link in wrong) or len({link.value.rows for link in wrong}) > 1
    return not mixed_up and all(optional[row] or row in said for row in range(len(pairs)))


def _is_meant(value: Mention, text: str) -> bool:
    """ "North (D-1) or South (D-2)?" pairs them, and "Do you want it deleted?" does not."""
    return is_asserted(text, (value.start, value.end), even_in_question=value.is_figure)


def _mentions(subjects: list[str], values: list[Any], text: str) -> list[Mention]:
    rows: dict[tuple[int, int, bool], set[int]] = {}
    for is_subject, wordings in ((True, subjects), (False, values)):
        for row, wording in enumerate(wordings):
            for span in mentions(wording, text):
                rows.setdefault((*span, is_subject), set()).add(row)
    differences = {amount.span for amount in amounts_in(text) if amount.relative}
    found: list[Mention] = []
    reached = 0
    for start, end, is_subject in sorted(rows, key=lambda key: (key[0], -key[1])):
        if start >= reached:  # of two that overlap, the longer counts
            reached, span = end, (start, end)
            if not is_denied(text, span) if is_subject else is_stated(text, span) and span not in differences:
                is_figure = any(map(str.isdigit, text[start:end]))
                _add(found, Mention(start, end, is_subject, frozenset(rows[start, end, is_subject]), is_figure), text)
    return sorted([*found, *_former_and_latter(found, text)], key=lambda each: each.start)


def _former_and_latter(found: list[Mention], text: str) -> Iterator[Mention]:
    for word in islice(re.finditer(r"\bthe (former|latter)\b", text), 4):
        named = [each for each in found if each.is_subject and each.end <= word.start()][-2:]
        if len({each.rows for each in named}) == 2:
            yield replace(named[word[1] == "latter"], start=word.start(), end=word.end())


def _add(found: list[Mention], new: Mention, text: str) -> None:
    """Two names for one thing, as in "job-7 (menu.pdf)", are one mention."""
    last = found[-1] if found else None
    same = last and new.is_subject and last.is_subject and last.rows == new.rows
    if last and same and text[last.end : new.start] in (" ", " (", ": ", " — "):
        found[-1] = replace(last, end=new.end + text.startswith(")", new.end))
    else:
        found.append(new)


def _links(found: list[Mention], text: str) -> Iterator[Link]:
    start, waiting = 0, found[::-1]
    for is_table, block in groupby(text.split("\n"), key=lambda line: "|" in line):
        lines: list[list[Mention]] = []
        for line in block:
            start += len(line) + 1
            lines.append([])
            while waiting and waiting[-1].start < start:
                lines[-1].append(waiting.pop())
        if is_table and len(lines) > 1:
            yield from _table_links(lines, text)
        else:
            yield from _prose_links([each for line in lines for each in line], text)


def _table_links(lines: list[list[Mention]], text: str) -> Iterator[Link]:
    def column(mention: Mention) -> int:
        return text.count("|", text.rfind("\n", 0, mention.start) + 1, mention.start)

    heads = {column(each): each for each in lines[0]}
    for row in lines:
        subjects, values = ([each for each in row if each.is_subject == wanted] for wanted in (True, False))
        if len({each.rows for each in subjects}) == 1 and values:
            yield _kindest([_link(subjects[0], value, firm=True) for value in values])
        elif subjects and values:
            yield from _prose_links(row, text)
        else:
            for each in row:
                if (head := heads.get(column(each))) and head.is_subject != each.is_subject:
                    # One head alone may be a question, as in "| Host | Offline? |".
                    yield _link(head, each, firm=len(heads) > 1 or len({*map(column, row)}) == 1 == _width(each, text))


def _width(mention: Mention, text: str) -> int:
    line = text[text.rfind("\n", 0, mention.start) + 1 :].partition("\n")[0]
    return len(line.strip("|").split("|"))


def _prose_links(found: list[Mention], text: str) -> Iterator[Link]:
    """Joins each list of subjects to the list of values before or after it, so that the ties are firmest in all."""
    groups = _groups(found, text)
    ties = [_tie(left[-1], right[0], text) for left, right in pairwise(groups)]
    best = [0] * (len(groups) + 1)
    for at in reversed(range(len(ties))):
        best[at] = max(best[at + 1], ties[at] + best[at + 2])
    at = 0
    while at < len(ties):
        if ties[at] and ties[at] + best[at + 2] >= best[at + 1]:
            left, right = groups[at], groups[at + 1]
            firm = ties[at] >= _HEADING and len(re.findall(r"\w\S*", text[left[-1].end : right[0].start])) <= _FEW_WORDS
            yield from _joined(left, right, firm, _others_in_clause(groups, at, text))
            at += 1
        at += 1


def _others_in_clause(groups: list[list[Mention]], at: int, text: str) -> list[Mention]:
    """Subjects or values that stand alone beside a tie, as Cairo does in "Cairo is warmer than Oslo at 34"."""

    def adjoins(left: int) -> bool:
        inside = 0 <= left < len(groups) - 1
        return inside and _closeness(text[groups[left][-1].end : groups[left + 1][0].start]) == _SAME_CLAUSE

    before = groups[at - 1] if adjoins(at - 1) and not adjoins(at - 2) else []
    return before + (groups[at + 2] if adjoins(at + 1) and not adjoins(at + 2) else [])


def _joined(left: list[Mention], right: list[Mention], firm: bool, others: list[Mention]) -> Iterator[Link]:
    subjects, values = (left, right) if left[0].is_subject else (right, left)
    if len(subjects) == len(values):  # "respectively", said or not
        couples = list(zip(subjects, values, strict=True))
    elif len(subjects) == 1:  # "8 GB, 120 GB disk"
        couples, others = [(subjects[0], values[0])], [*others, *values]
    else:  # a figure beside several subjects may be their count
        couples, firm = [(each, values[0]) for each in subjects if len(values) == 1], firm and not values[0].is_figure
    for subject, value in couples:
        readings = (_link(other, value if other.is_subject else subject, firm) for other in others)
        yield _kindest([Link(subject, value, firm), *readings])


def _groups(found: list[Mention], text: str) -> list[list[Mention]]:
    lists: list[list[Mention]] = []
    for each in found:
        last = lists[-1][-1] if lists else None
        if last and last.is_subject == each.is_subject and _LISTED.fullmatch(text, last.end, each.start):
            lists[-1].append(each)
        else:
            lists.append([each])
    groups: list[list[Mention]] = []
    for at, group in enumerate(lists):
        before = _tie(lists[at - 1][-1], group[0], text) if at else _APART
        after = _tie(group[-1], lists[at + 1][0], text) if at + 1 < len(lists) else _APART
        # "I deleted a, and b failed" holds no list.
        claimed_twice = len(group) > 1 and before >= _HEADING and (after >= _LABEL or _VERB.match(text, group[-1].end))
        groups += [group[:1], group[-1:]] if claimed_twice else [group]
    return groups


def _tie(left: Mention, right: Mention, text: str) -> int:
    if left.is_subject == right.is_subject:
        return _APART
    if left.is_subject and _DESCRIBED.fullmatch(text, left.end, right.start):
        return _SAME_CLAUSE
    closeness = _closeness(text[left.end : right.start])
    labels_what_follows = closeness == _LABEL and text.startswith(":", right.end)
    return _SAME_SENTENCE if labels_what_follows else closeness


def _closeness(between: str) -> int:
    between = re.sub(r"\([^()\n]*\)", "", between)
    if re.search(r"[.!?](?:\s|$)", between):
        return _NEARBY if re.fullmatch(r"[^.!?]*\.\s+(?:it|its|there)\b[^.!?]*", between) else _APART
    if "\n" in between:
        return _HEADING if re.fullmatch(r"[^\n)]*:\n+[^\n]*", between) else _NEARBY
    if _TURN.search(between):
        return _NEW_THOUGHT
    if re.search(r"[,)]|\b(?:and|so|because)\b", between):
        return _SAME_SENTENCE
    return _LABEL if re.search(r"[:(—]", between) else _SAME_CLAUSE


def _link(a: Mention, b: Mention, firm: bool) -> Link:
    return Link(a, b, firm) if a.is_subject else Link(b, a, firm)


def _kindest(readings: list[Link]) -> Link:
    return next((link for link in readings if link.rows), readings[0])
