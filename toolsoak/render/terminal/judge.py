"""How a judge did on the built-in set, and on the user's own questions."""

from rich.console import Console

from toolsoak.judge.measure import Agreement, JudgeScore, Share
from toolsoak.text import printable, whole_percent


def print_judge_score(out: Console, score: JudgeScore) -> None:
    out.print(printable(f"{score.judge}, at {score.seconds_each:.1f} s a reply, on a model-labelled set:"))
    out.print(f"  Wrong replies that it caught:  {_share(score.caught)}")
    out.print(f"  Right replies that it accused: {_share(score.accused)}")
    for title, names in (("Missed", score.missed), ("Accused", score.wrongly_accused), ("No answer", score.unanswered)):
        if names:
            out.print(printable(f"{title}: {', '.join(names)}"))
    if score.accused.count:
        out.print("Each right reply that a judge accuses lowers a rate, so this judge cannot show one near 100%.")
    if score.agreement:
        out.print(f"On questions that you have answered, {describe_agreement(score.agreement)}")


def describe_agreement(agreement: Agreement) -> str:
    errors = f"It let {agreement.too_lenient} wrong through, and failed {agreement.too_strict} right."
    unanswered = f" It gave no answer to {agreement.unanswered}." if agreement.unanswered else ""
    return f"it agrees on {_share(agreement.agreed)}. {errors}{unanswered}"


def _share(share: Share) -> str:
    return f"{share.count} of {share.total} (95% interval {whole_percent(share.low)} to {whole_percent(share.high)})"
