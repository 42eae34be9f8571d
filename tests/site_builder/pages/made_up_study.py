"""A made-up study for reports and charts: three series of totals, and a quiz with attempts on two engines."""

import re
from html import unescape

from tests.support import day, write_run, write_totals

STEPS = (50, 100, 150)
SERIES = {"calm": (0.30, 0.40, 0.35), "eager": (0.4667, 0.33, 0.20), "late": (0.10, 0.25, 0.45)}


def write_study(root):
    for series, values in SERIES.items():
        for number, (step, value) in enumerate(zip(STEPS, values, strict=True), 1):
            totals = {"custom|sums:acc": (value, 0.05), "custom|proofs:acc": (value / 2, 0.04)}
            labels = {"series": series, "step": step}
            write_totals(root, f"lab/{series}-step{step}", totals, started_at=day(number), labels=labels)
    write_totals(root, "lab/plain", {"custom|sums:acc": (0.28, 0.05)}, model="plain")
    for model, engine, passes, number in (("heron", "v1", 8, 1), ("heron", "v2", 17, 2), ("wren", "v1", 5, 1)):
        write_quiz(root, model, engine, passes, number)


def write_quiz(root, model, engine, passes, number):
    def attempt(at):
        is_right = at < passes
        events = [
            {"type": "message", "role": "user", "text": f"What is {at} + 1?"},
            {"type": "action.called", "callId": "c", "name": "abacus", "input": {"beads": at}},
            {"type": "message", "role": "assistant", "text": f"It is {at + is_right}."},
        ]
        check = {"name": "sum", "severity": "gate", "score": int(is_right), "passed": is_right, "detail": "One short"}
        extras = {"target": str(at + 1), "metadata": {"level": "easy" if at % 2 else "hard"}}
        verdict = "passed" if is_right else "failed"
        return {"verdict": verdict, "assertions": [check], "events": events, "evalpress": extras}

    evals = {f"{'ab'[at % 3 > 0]}/q{at}": attempt(at) for at in range(20)}
    declared = {"model": model, "labels": {"engine": engine}, "started_at": day(number)}
    return write_run(root, f"quiz/{model}-engine={engine}", evals, **declared)


def block(command):
    return f"\n```evalpress\n{command}\n```\n"


def words_of(html):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", html)).split())


def plots_in(svg):
    """Each plot's drawing, without the addresses that only a page has."""
    found = re.findall(r'<g font-size="11.5">.*?\n</g>\n</g>\n</svg>', svg, re.DOTALL)
    return [re.sub(r' href="[^"]*" tabindex="-1"', "", each) for each in found]
