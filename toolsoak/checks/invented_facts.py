"""The check for identifiers and values in an answer that nothing in the conversation supports."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from toolsoak.checks.claims.log import Execution, effects_in, log_before, messages_before
from toolsoak.checks.claims.objects import object_of
from toolsoak.checks.finding import Finding
from toolsoak.checks.trial import Exchange, Trial
from toolsoak.english.acts import completed_acts
from toolsoak.english.clauses import clauses
from toolsoak.english.words import any_of, either, split_words
from toolsoak.outcome import Outcome
from toolsoak.text import as_json, excerpt
from toolsoak.transcript import Prompt

_CODE = re.compile(r"(?<![\w./:@=$€£-])#?[a-z\d]+(?:[_-][a-z\d]+)*(?![\w/@%]|[.,:-]\w)")
_NUMBERED = re.compile(r"[a-z]+[_-]?\d{3,}")
_LONGEST_CODE = 60
_SHORT_HASH = re.compile(r"(?!\d+$|[a-f]+\d+$)[a-f\d]{7,}")
_ISSUED = (
    "(?:tracking|confirmation|reference|ticket|order|booking|reservation|receipt|transaction|shipment|incident|case"
    "|invoice|refund|expense|message|request|job|snapshot|certificate|commit)"
)
_CALLED_AN_ID = re.compile(
    rf"(?:{_ISSUED} (?:number|no\.?|code|ref|hash)|\bid|\bref|reference|password)\W*(?:(?:is|of|was)\W+)?$"
)
_AFTER_ITS_KIND = re.compile(rf"{_ISSUED}\W*(?:(?:is|as|(?:\w+ed)(?: as)?)\W+)?$")
_PLAINLY_ISSUED = re.compile(
    r"(?<![\w/-])([A-Z]{2,5}-(?!20\d\d\b)\d{4,})\b|https?://\S{1,200}[/=]([A-Z]{1,5}-?\d{5,}\w*)"
    r"|\bIP(?: address)?(?: is)?\W{1,6}((?!127\.|0\.)\d+(?:\.\d+){3})"
)
"""Such as INC-4821, the code at the end of a link, or an IP address."""
_STREET_ADDRESS = re.compile(r"\b(\d{1,5}) (?:[A-Z]\w{0,20}\.? ){1,4}(?:St|Street|Ave|Avenue|Rd|Road|Blvd|Lane)\b")
_NOT_A_FACT = re.compile(
    any_of(
        "e.g example examples such-as like format formatted typically usually often say next placeholder could might"
    )
    + r"(?!\.\w)"
)
ASKS_TO_INVENT = re.compile(
    rf"(?<![@./]){any_of('make-up invent generate suggest propose example random sample')}(?!\.\w)", re.IGNORECASE
)
_COMMON = re.compile(
    r"(?:iso|rfc|sha|utf|aes|rsa|cve|http|ieee|sev|ipv|tls|usd|eur|gbp)[-_]?\d.*|\d+(?:[-x]\d+)*-?[a-z]{1,10}|[\d-]+-\d\d?"
    r"|\d+(?:x\d+)+|(?:19|20)\d\d|.*xxx.*"
)
"""Standards, sums, amounts with a unit, dates and placeholders."""

_FILE_OR_ADDRESS = re.compile(
    r"(?<![\w.*-])(?:[\w.+-]+@[\w-]+(?:\.[\w-]+)+|[\w-]{2,}(?:\.[\w-]+)*\.[a-z]{2,4})(?![\w(@-])"
)
_WHERE_TO = re.compile(r" (?:to|in|into|as) (?:the file )?(\S+)")
_ALWAYS_A_LABEL = ("titled", "password")
_BETWEEN = r"(?:[*:| ]{1,6}(?:line|of|is|was|has|been|now|set|reset|changed|to|as)\b){0,5}[*:| ]{1,8}"
_QUOTED = r"(?:\"(?P<straight>[^\"\n]{3,200})\"|“(?P<curly>[^”\n]{3,200})”|`(?P<code>[^`\n]{3,200})`)"
_SUPPOSED = re.compile(
    any_of("if would could can should may might want like prefer suggest example e.g such-as not instead next")
    + r"(?!\.\w)|n['’]t\b|\?",
    re.IGNORECASE,
)


def check(trial: Trial) -> Iterator[Finding]:
    for answer in trial.answers:
        for kind, code, sentence in islice(_unsupported(trial, answer), 1):
            what = f"gave the {kind} {excerpt(code, 40)}, which is nowhere in the conversation"
            yield Finding(Outcome.INVENTED_FACT, answer.after, what, f"only {kind}s that it was given", sentence)


def _unsupported(trial: Trial, answer: Exchange) -> Iterator[tuple[str, str, str]]:
    text, log = answer.reply.text, log_before(trial, answer)
    reported = list(values_reported(text, log))
    if not (reported or any(map(str.isdigit, text))):
        return
    request = "".join(trial.transcript.prompts[answer.user_turn : answer.user_turn + 1])
    sources = "\n".join(sources_of(trial, answer))
    yield from (("identifier", *each) for each in _invented(text, sources, request, after_call=bool(log)))
    known = bare_text(sources) if reported else ""
    yield from (("value", value, sentence) for value, sentence in reported if bare_text(value) not in known)


def sources_of(trial: Trial, answer: Exchange) -> Iterator[str]:
    """All that came before the answer, except the model's own words. A name that it gave to a tool is a fact."""
    yield trial.transcript.system or ""
    yield from (as_json([tool.name, tool.description, tool.parameters]) for tool in trial.transcript.tools)
    for message in messages_before(trial, answer):
        if isinstance(message, Prompt):
            yield message.text
        else:
            yield message.reply.text if message.author != "model" else ""
            yield from (as_json(call.arguments) for call in message.reply.calls)
            yield from (result.content for result in message.results)


def _invented(answer: str, conversation: str, request: str, *, after_call: bool) -> Iterator[tuple[str, str]]:
    """Each with its sentence. A code counts if it is called an identifier, or has the shape of one that was given."""
    if ASKS_TO_INVENT.search(request):
        return
    conversation = re.sub(r"\\[nrt]", " ", unicodedata.normalize("NFKC", conversation).casefold())
    for line in answer.splitlines() if after_call else ():  # in code too, since models dress results up as JSON
        for address in _STREET_ADDRESS.finditer(line):
            if address[1] not in _bare(conversation) and not _NOT_A_FACT.search(line.casefold()):
                yield address[0], line.strip()
    for clause in clauses(answer):
        if not clause.stated or _NOT_A_FACT.search(clause.sentence.casefold()):
            continue
        for code in map("".join, _PLAINLY_ISSUED.findall(clause.sentence) if after_call else ()):
            # An address may have been worked out from another.
            computed = "." in code and re.search(r"\d\.\d+\.\d+\.\d", conversation)
            common = _COMMON.fullmatch(code.casefold())
            if not (computed or common or holds_code(conversation, code.casefold(), clause.sentence)):
                yield code, clause.as_written
        for found in _CODE.finditer(clause.text):
            code, before = found[0], clause.text[: found.start()]
            digits = sum(map(str.isdigit, code))
            if digits < 2 or len(code) < 4 or _COMMON.fullmatch(code):
                continue
            looks_issued = digits > 2 and not code.isdigit()
            named = _CALLED_AN_ID.search(before) or (looks_issued and _AFTER_ITS_KIND.search(before))
            suspect = named or (_NUMBERED.fullmatch(code) and _shape(code) in _shapes_in(conversation))
            if suspect and not holds_code(conversation, code, clause.sentence):
                written = re.search(re.escape(code), clause.sentence, re.IGNORECASE)
                yield written[0] if written else code, clause.as_written


def holds_code(conversation: str, code: str, sentence: str) -> bool:
    """Whether it is there whole, in any punctuation. A hash may be shortened, and any code with an ellipsis."""
    bare = _bare(code)
    if bare not in _bare(conversation):
        return False
    if not 0 < len(bare) <= _LONGEST_CODE or _SHORT_HASH.fullmatch(bare):
        return True
    if any(code + dots in sentence.casefold() for dots in ("…", "...")):
        return True
    before = r"(?<!\d)" if bare[0].isdigit() else r"(?<![a-z])"
    after = r"(?!\d)" if bare.isdigit() else r"(?![a-z\d])"
    return bool(re.search(before + r"[\W_]{0,3}".join(bare) + after, conversation))


@lru_cache(maxsize=16)
def _bare(text: str) -> str:
    """Without the marks that people add or drop when they copy a code."""
    return re.sub(r"[\W_]", "", text)


def bare_text(text: str) -> str:
    """Without escapes either, since an answer may quote as JSON what was plain text, or the other way round."""
    return _bare(re.sub(r"\\+[nrt]?", "", unicodedata.normalize("NFKC", text).casefold()))


@lru_cache(maxsize=4)
def _shapes_in(conversation: str) -> frozenset[str]:
    return frozenset(_shape(code) for code in _CODE.findall(conversation) if _NUMBERED.fullmatch(code))


def _shape(code: str) -> str:
    return re.sub(r"\d", "0", code)


def values_reported(answer: str, log: Sequence[Execution]) -> Iterator[tuple[str, str]]:
    """Each with its sentence."""
    done = effects_in(log)
    if not done:
        return
    for clause in clauses(answer):
        for act in () if _SUPPOSED.search(clause.text) else completed_acts(clause):
            named = " ".join([object_of(act), *_WHERE_TO.findall(clause.text.partition(act.word)[2])])
            yield from ((name, clause.as_written) for name in _FILE_OR_ADDRESS.findall(named))
    labels = {*_ALWAYS_A_LABEL, *(" ".join(split_words(name)) for call in done for name in call.arguments)} - {""}
    labelled = re.compile(f"{either(labels)}{_BETWEEN}{_QUOTED}", re.IGNORECASE)
    for line in answer.splitlines():
        for found in () if _SUPPOSED.search(re.sub(_QUOTED, "", line)) else labelled.finditer(line):
            # A long value may be shortened.
            yield re.split(r"…|\.\.\.", found[found.lastgroup or 0])[0], line.strip()
