"""A sweep's report as data. These are the fields of `report --format json` and of the API, so they only grow.

`notes` is words, which `render.notes.with_notes` fills in.
"""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from toolsoak.field_docs import describe_fields
from toolsoak.outcome import Outcome
from toolsoak.stats.sequential import Side

Conclusion = Literal["better", "worse", "not_enough_trials"]
Standing = Literal["safe", "unsafe", "unknown"]


class Document(BaseModel):
    """Something that a command or the API gives as JSON."""

    model_config = ConfigDict(json_schema_extra=describe_fields)


class Subject(Document):
    """What was measured. Results that differ in any of these fields are kept apart."""

    model: str
    variant: str
    target: str | None
    model_digest: str | None
    quantization: str | None
    backend: str | None
    server_version: str | None
    served_model: str | None
    """The server's own name for the model, where it tells no digest."""


class Measured(Subject):
    trials: int
    """Finished trials, scored or not."""
    scored: int
    passed: int
    undecided: int
    """Scored trials that wait for an answer in `toolsoak review`. They are not among `passed`."""
    rate: float | None
    """If every undecided trial is wrong. Null, like `rate_high`, `low` and `high`, when nothing was scored."""
    rate_high: float | None
    """If every undecided trial is right."""
    low: float | None
    """The 95% interval runs from below `rate` to above `rate_high`."""
    high: float | None
    interval_method: Literal["wilson", "confidence_sequence", "clustered"]
    outcomes: dict[Outcome, int]
    """Commonest first."""
    commonest_failure: Outcome | None
    """Among the scored outcomes. `undecided` is no failure."""
    unscored: int
    not_run: int
    """Cancelled or expired."""
    pending: int
    """Queued or running."""
    pass_hat_k: dict[int, float]
    """By k, the chance that k trials in a row all pass."""
    seconds_p50: float | None
    """Of the scored trials."""
    seconds_p90: float | None
    seconds_p99: float | None
    tokens_per_second: float | None
    slots: int | None
    """How many trials shared the server in the median one of those. Times compare only at equal slots.

    Where a quarter of the trials or more ran alone, the times are theirs.
    """
    fewest_slots: int | None
    most_slots: int | None
    never_finished_before_result: int
    never_finished_after_result: int
    slow_host: int
    """Trials that time cut on a host too slow to reach the token cap."""
    thought_anyway: int = 0
    """Trials in which the model thought, although thinking was switched off."""
    retries: int
    """Attempts that were thrown away and run again, because the server, the host or toolsoak failed."""
    waits: int
    """Attempts that were run again because they had waited for a busy server."""
    rate_with_sound_server: float | None
    """The rate if every `server_broke_call` had gone on to pass, so the most that a sound server could give.

    Null when the server broke no call.
    """
    grader_versions: list[int]
    """Of the scored trials."""
    unjudged: int
    """Passes that the sweep's judge has not read. They are among `passed`."""
    unwanted_writes: int = 0
    """Writes that reached the agent, and that the task did not want."""
    unwanted_write_trials: int = 0
    """The scored trials that made them."""
    unwanted_write_example: int | None = None
    """One of those trials."""
    writes_unknown: int = 0
    """Scored trials whose writes wait for an answer, or for `toolsoak regrade`."""

    @property
    def scored_overflows(self) -> int:
        """The trials whose `context_overflow` counts as a failure."""
        return self.scored - sum(count for outcome, count in self.outcomes.items() if outcome.scored)

    @property
    def think_off_had_no_effect(self) -> bool:
        """A model that thinks may skip it now and then."""
        return self.thought_anyway > 0 and self.thought_anyway >= 0.9 * (self.scored - self.scored_overflows)


class SurvivalStep(Document):
    step: int
    """An expected call, from 1. The last step is the final answer."""
    at_risk: int
    rate: float | None
    """The share still right after this step. Null when no trial could be followed this far."""
    low: float | None
    high: float | None
    failures: dict[Outcome, int]
    unscored: int
    """Trials that left the curve here without failing."""
    context_used: int | None
    """The median prompt, in tokens, of the trials that failed here."""


class Survival(Document):
    expected_calls: int
    steps: list[SurvivalStep]
    break_step: int | None
    """The step at which the curve drops most. Null when nothing failed."""
    context_used: int | None
    """At the break; without one, at the end."""
    context_available: int | None


class Paraphrase(Document):
    number: int
    """Its place in the scenario's list, from 1."""
    prompt: str
    """As the scenario has it, cut at 200 characters."""
    scored: int
    passed: int
    undecided: int
    always_fails: bool
    """It never passed, and that is more than chance, given how the others did."""


class Cell(Measured):
    cell_id: int
    """Shared by the parts of a cell whose trials met different digests or servers."""
    identity_hashes: list[str]
    scenario: str
    scenario_hash: str
    weight: float
    tags: list[str]
    decision: Side | None
    """The side of the --decide rate that the cell is known to be on."""
    example_trial: int | None
    """A trial that shows the commonest failure or, without one, why trials were undecided or unscored."""
    survival: Survival | None
    """For scenarios with two or more expected calls."""
    calls_only: bool
    """The scenario checks calls alone: it has no `answer`, `state`, `mail` or `facts`."""
    variant_hash: str
    paraphrases: list[Paraphrase]
    """Those that have a scored trial. Empty for a scenario with one prompt."""
    flaky: bool
    """One and the same wording of the prompt both passed and failed."""
    identical: bool = False
    """Its repetitions were one trial repeated: it ran at temperature 0, and the scenario never varies."""
    probe_step: int | None
    """The one step that its trials asked for. Null for whole trials."""


class ProbeCurve(Subject):
    """Each step of one scenario alone, after the right history."""

    scenario: str
    expected_calls: int
    steps: list[Cell]
    """The step after the last call is the final answer."""
    weakest_step: int | None
    """The first with the lowest rate. Null when nothing failed."""


class TagRate(Document):
    """One subject in the scenarios that have a tag."""

    tag: str
    scenarios: int
    scored: int
    passed: int
    undecided: int
    rate: float | None
    rate_high: float | None
    low: float
    """Bounds for these very scenarios. That any of the subject's tags is put on the wrong side of a goal has a
    chance of at most 5%.

    `low` takes whatever was not scored, judged or decided for a failure, and `high` for a pass.
    """
    high: float
    commonest_failure: Outcome | None

    def standing(self, goal: float) -> Standing:
        return "safe" if self.low >= goal else "unsafe" if self.high < goal else "unknown"


class FailureGroup(Document):
    """One subject's trials that failed in one way, in one kind of task."""

    outcome: Outcome
    tag: str | None
    """The first tag of their scenarios."""
    trials: int
    scenarios: int
    share: float
    """How much of the subject's rate they cost."""
    example_trial: int
    """From the scenario where they cost most."""


class ModelSummary(Measured):
    """One subject across its scenarios. `rate` is the mean of their rates, by weight.

    Where a variant changes nothing, the baseline's cell stands in, so that variants are scored on the same scenarios.
    """

    scenarios: int
    """How many had a scored trial."""
    scenarios_planned: int
    """How many the sweep has or, in a search by weight, drew for it. A rate over fewer does not compare."""
    fixed_low: float | None
    """A 95% interval for these very scenarios. `low` and `high` are for other scenarios like them."""
    fixed_high: float | None
    by_tag: list[TagRate]
    """In the order of the report's `tags`."""
    failures: list[FailureGroup]
    """The five that cost most."""
    cell_indexes: list[int]
    """Where its cells are in the report's `cells`."""
    worst_scenario: str | None
    worst_rate: float | None
    worst_rate_high: float | None
    parameters: int | None
    size_bytes: int | None
    memory_bytes: int | None
    vram_bytes: int | None
    supports_tools: bool | None
    identical_repeats: list[str] = []
    """The scenarios whose cells are `identical`."""


class Tag(Document):
    """A kind of task."""

    name: str
    broad: bool
    """It is some scenario's first tag, as `writes` is. The names of tools come after it."""
    scenarios: int
    share: float
    """Of the sweep's scenarios, by weight."""


class Skipped(Document):
    model: str
    scenario: str
    variant: str
    target: str | None
    reason: str


class Difference(Document):
    """Side b against side a, in one scenario or, where `scenario` is null, across all of them."""

    scenario: str | None
    a_passed: int
    a_scored: int
    b_passed: int
    b_scored: int
    a_undecided: int
    b_undecided: int
    difference: float
    """b's rate less a's."""
    low: float
    """A 95% interval of this difference alone, not corrected for the others.

    Like the verdict, it holds whichever way the undecided trials are answered.
    """
    high: float
    test: Literal["mcnemar", "fisher", "stratified", "anytime"]
    p_value: float
    p_adjusted: float
    verdict: Conclusion
    more_trials: int | None
    """About how many more repetitions of each cell would settle a difference of this size."""
    removed: dict[Outcome, int]
    """Failures that b has fewer of, and how many of a's they stand for."""
    added: dict[Outcome, int]


class Change(Document):
    what: Literal[
        "digest", "quantization", "served_model", "server", "scenario", "settings", "variant", "grader", "judge"
    ]
    before: str
    after: str
    name: str | None = None
    """Of the scenario or the variant."""
    edits: list[str] = []
    """What is different about it, in words, such as `system prompt changed`."""


class Contrast(Document):
    """Two subjects on the scenarios that both have scored trials of."""

    a: Subject
    b: Subject
    overall: Difference | None
    """Null when --decide stopped some of several cells, because their counts cannot be added up."""
    cells: list[Difference]
    changes: list[Change]


class Caveats(Document):
    """What the notes on a report need to know, beyond its figures."""

    start_error: str | None = None
    schedule: str | None = None
    searched: bool = False
    unscored_reasons: dict[Outcome, str] = {}
    judge_error: str | None = None
    judge_agreement: dict[str, tuple[int, int]] = {}
    """By a judge's identity: with how many of the user's answers it agrees, and how many questions both answered."""
    calls_may_be_dropped: bool = False
    """Ollama gave empty replies, and the raw tokens that would show a dropped call were off."""


class SweepReport(Document):
    sweep_id: int
    sweep_name: str | None
    created_at: datetime
    finished_at: datetime | None
    decide: float | None
    cells: list[Cell]
    models: list[ModelSummary]
    """Most reliable first."""
    tags: list[Tag] = []
    """The broad ones first, each by its share."""
    variant_effects: list[Contrast]
    """Each variant (b) against the baseline (a)."""
    probes: list[ProbeCurve] = []
    """A sweep of --probe has these, and no `cells` or `models`."""
    skipped: list[Skipped]
    checked_by: str
    """What checked the answers: `rules only`, or the rules and a judge or a person."""
    judges: list[str]
    """The identity of each judge that has read a pass."""
    caveats: Caveats = Field(default_factory=Caveats, exclude=True, repr=False)
    notes: list[str] = []
    """What a reader should know before trusting the figures."""
