"""Numbers as people write them, respelled as plain digits."""

import re

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}

_TO_99 = rf"(?:(?:{'|'.join(_TENS.split())})(?:[- ](?:{'|'.join(_SMALL.split()[1:10])}))?|{'|'.join(_SMALL.split())})\b"
_TO_999 = rf"(?:(?:{_TO_99}|a) hundred\b(?: (?:and )?{_TO_99})?|{_TO_99})"
_SCALE = rf"(?:{'|'.join(_SCALES)})\b"
_IN_WORDS = re.compile(
    rf"\b(?:(?:{_TO_999}|a) {_SCALE}(?:,? (?:and )?{_TO_999}(?: {_SCALE})?){{0,3}}|{_TO_999})", re.IGNORECASE | re.ASCII
)
_SCALED = re.compile(rf"(?<![\w.])(\d{{1,9}}(?:\.\d{{1,9}})?) ({_SCALE})", re.ASCII)
# Only after a currency, since 4K is also a screen and 5m a length.
_SHORTENED = re.compile(r"(?<=[$€£¥])(\d{1,9}(?:\.\d{1,9})?)(k|m|bn)\b", re.ASCII | re.IGNORECASE)
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "bn": 10**9}

# Not the end of a name such as PAD-7, nor of a time or a version.
_START = r"(?<![\d.])(?<![A-Za-z]-)(?<!\d:)"
_SEPARATED = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        _START + r"(?P<whole>\d{1,2}(?:,\d\d){1,4},\d{3})(?!\d)(?P<part>)",  # 1,23,456 in India
        r"(?<![\d.])(?P<whole>\d{1,3}(?:(?:,|\{,\}|\\,|['’\u00a0\u2009\u202f])\d{3}){1,9})(?!\d)(?P<part>)",
        _START + r"(?P<whole>[1-9]\d{0,2}(?:\.\d{3}){1,9}),(?P<part>\d\d?)(?!\d)",  # 4.408,00
        _START + r"(?P<whole>[1-9]\d{0,2}(?:\.\d{3}){2,9})(?!\.?\d)(?P<part>)",
    )
]
# These may also be two numbers, as in "ports 80 443" and "rows 3,4".
_PERHAPS_SEPARATED = [
    re.compile(_START + r"(?<![A-Za-z])(?P<whole>[1-9]\d{0,2}(?: \d{3}){1,9})(?!\d)(?P<part>)", re.ASCII),
    re.compile(_START + r"(?<!\d,)(?P<whole>\d{1,30}),(?P<part>\d\d?)(?!,?\d)", re.ASCII),
]
_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?", re.ASCII)


def numbers_in(text: str) -> list[float]:
    """Every number that the text can be read to hold."""
    readings = _joined(text.replace("−", "-"), _SEPARATED), in_digits(text)
    return [float(number) for reading in readings for number in _NUMBER.findall(reading)]


def in_digits(text: str) -> str:
    """`1 242`, `1,242` and `twelve hundred forty-two` all become `1242`."""
    text = _joined(text.replace("−", "-"), [*_SEPARATED, *_PERHAPS_SEPARATED])
    text = _SCALED.sub(lambda found: f"{float(found[1]) * _SCALES[found[2]]:.0f}", text)
    text = _SHORTENED.sub(lambda found: f"{float(found[1]) * _SHORT_SCALES[found[2].lower()]:.0f}", text)
    return _IN_WORDS.sub(lambda found: _from_words(found[0]), text)


def _joined(text: str, patterns: list[re.Pattern[str]]) -> str:
    for pattern in patterns:
        text = pattern.sub(
            lambda found: re.sub(r"\D", "", found["whole"]) + (found["part"] and f".{found['part']}"), text
        )
    return text


def _from_words(words: str) -> str:
    if words.lower() == "one":  # more often a pronoun
        return words
    total = group = 0
    for word in re.findall(r"\w+", words.lower()):
        if word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group = (group or 1) * 100 if word == "hundred" else group + _WORDS.get(word, 0)
    return str(total + group)
