"""From all the loops of a notebook to one verdict. In any doubt it is `undecided`, and never `wrong`."""

import re
from collections.abc import Mapping, Sequence

from deltagrade.core.deck import Limits
from deltagrade.freeform.describing import described
from deltagrade.freeform.findings import Finding, StepFinding, judge_loop, place_of
from deltagrade.freeform.oddities import judge_oddities
from deltagrade.freeform.protocol import LoopSeen, Survey, Wired
from deltagrade.freeform.results import Inspection
from deltagrade.freeform.watched import WatchedNotebook
from deltagrade.notebook.reading import Cell
from deltagrade.sandbox.fork_server import ForkServer

WIDTHS = (2, 4, 3, 5, 1)
"""How many inputs to give made-up data, in the order tried."""

_NAMED = {
    "adaline": r"(?<!m)ada|delta|lms|widrow",
    "perceptron": r"(?<!layer)(?<!layer_)per[cs]ep",
    "hebb": "heb",
    "madaline": "mada|mri",
    "other": "mlp|multi|backprop|logist|svm|kohonen",
}


def inspect_cells(
    fork_server: ForkServer, cells: Sequence[Cell], files: Mapping[str, bytes], rule: str, limits: Limits
) -> Inspection:
    first: Inspection | None = None
    for width in WIDTHS:
        notebook = WatchedNotebook(fork_server, cells, files, limits, width)
        inspection, survey = _inspect(notebook, rule)
        if survey.made_up:
            inspection.notes.append(f"Made-up numbers stood in for {', '.join(survey.made_up)}.")
        inspection.notes += notebook.sandbox.notes[:5]
        inspection.flags = list(notebook.sandbox.flags)
        if inspection.verdict != "undecided":
            return inspection
        first = first if first and (first.entry_point or not inspection.entry_point) else inspection
        if notebook.halts or not (survey.made_up and any(loop.updates for loop in survey.loops)):
            break
    assert first
    return first


def _inspect(notebook: WatchedNotebook, rule: str) -> tuple[Inspection, Survey]:
    """The notebook's own calls come first. Only if they settle nothing are others made up."""
    survey = notebook.survey()
    wirings: dict[int, Wired | None] = {}
    findings = _findings(notebook, survey, rule, wirings)
    if not any(finding.verdict == "correct" for finding in findings) or _unexamined(survey, findings, rule):
        notebook.prompt()
        if (prompted := notebook.survey()).loops and prompted != survey:
            survey = prompted
            findings = _findings(notebook, survey, rule, {loop: w for loop, w in wirings.items() if w})
    if not findings:
        return Inspection(rule, "undecided", _nothing_found(notebook, survey)), survey
    return _weigh(notebook, survey, findings, rule), survey


def _findings(
    notebook: WatchedNotebook, survey: Survey, rule: str, wirings: dict[int, Wired | None]
) -> list[Finding]:
    steps = _steps(notebook, survey, rule, wirings)
    found = {number: judge_loop(notebook, *steps[number], rule) for number in sorted(steps)}
    for loop in sorted(survey.loops, key=lambda loop: -len(loop.within)):
        known = found.get(loop.id)
        settled = known and known.verdict != "undecided"
        holds_one = any(other and loop.id in other.loop.within for other in found.values())
        if loop.ran and loop.updates and not settled and not holds_one:
            found[loop.id] = judge_oddities(notebook, loop, rule) or known
    return [finding for finding in found.values() if finding]


def _steps(
    notebook: WatchedNotebook, survey: Survey, rule: str, wirings: dict[int, Wired | None]
) -> dict[int, tuple[LoopSeen, Wired]]:
    """A step is the innermost loop body that holds the whole of the rule."""
    steps: dict[int, tuple[LoopSeen, Wired]] = {}
    layered = rule == "madaline"
    for loop in sorted((loop for loop in survey.loops if loop.ran), key=lambda loop: -len(loop.within)):
        inner = [wired for seen, wired in steps.values() if loop.id in seen.within and wired.steady]
        if any(part.feedback and not part.loose and (part.units > 1 or not layered) for part in inner):
            continue
        if loop.id not in wirings:
            wirings[loop.id] = notebook.describe(loop.id, layered=layered)
        wired = wirings[loop.id]
        # A sum of products that nothing feeds back into is as likely to be a net input as a step.
        if not wired or not (wired.feedback or (wired.steady and (loop.updates or rule == "hebb"))):
            continue
        if all(_completeness(wired) > _completeness(part) for part in inner):
            steps = {number: step for number, step in steps.items() if loop.id not in step[0].within}
            steps[loop.id] = loop, wired
    return steps


def _completeness(wired: Wired) -> tuple[int, ...]:
    return wired.feedback, wired.units, not wired.loose, wired.bias == "learned"


def _claims(owner: str, rule: str) -> int:
    """1 if a name claims to be this rule, −1 if it claims to be another, else 0."""
    claimed = [name for name, pattern in _NAMED.items() if re.search(pattern, owner.lower())]
    return 1 if rule in claimed else -1 if claimed else 0


def _claim(finding: Finding, rule: str) -> int:
    entry = finding.wired.entry if isinstance(finding, StepFinding) else ""
    return _claims(f"{finding.loop.owner} {entry}", rule)


def _unexamined(survey: Survey, findings: list[Finding], rule: str) -> list[LoopSeen]:
    """Loops that seem to update weights, may be the rule that is sought, and could not be judged."""
    judged = {update.source for finding in findings for update in finding.loop.updates}
    around = {number for finding in findings for number in finding.loop.within}
    strongest = max((_claim(finding, rule) for finding in findings), default=0)
    return [
        loop
        for loop in survey.loops
        if (loop.id not in around or rule == "madaline")
        and any(
            update.source not in judged and _claims(f"{loop.owner} {update.owner}", rule) >= max(strongest, 0)
            for update in loop.updates
        )
    ]


def _weigh(notebook: WatchedNotebook, survey: Survey, findings: list[Finding], rule: str) -> Inspection:
    ranked = sorted(findings, key=lambda finding: (-_claim(finding, rule), finding.other_rule is not None))
    unexamined = _unexamined(survey, findings, rule)
    correct = [finding for finding in ranked if finding.verdict == "correct"]
    if correct:
        best = correct[0]
        inspection = described(best, rule)
        for rival in (finding for finding in ranked if finding.verdict == "wrong"):
            gap = _claim(rival, rule) - _claim(best, rule)
            slip = not rival.other_rule and rival.mistake != "squashed-output"
            if gap > 0 or (gap == 0 and (slip or _claim(rival, rule) > 0)):
                reason = f"The notebook has a right version in {best.place}, and a wrong one. {rival.reason}"
                return _undecided(described(rival, rule), reason)
            inspection.notes.append(
                f"Not counted, since it seems to be meant as another rule: {rival.place}."
            )
        return inspection
    best = ranked[0]
    inspection = described(best, rule)
    if best.verdict != "wrong":
        return inspection
    doubtful = [f for f in ranked if f.verdict == "undecided" and _claim(f, rule) == _claim(best, rule)]
    if doubtful:
        return described(doubtful[0], rule)
    rivals = [place_of(loop) for loop in unexamined]
    if _claim(best, rule) <= 0 and not any(_claims(update.owner, rule) > 0 for update in best.loop.updates):
        rivals += [f"`{name}`" for name in survey.definitions if _claims(name, rule) > 0]
    if rivals:
        reason = f"{best.reason} But {rivals[0]} may hold the rule too, and could not be judged."
        return _undecided(inspection, reason)
    for finding in ranked:
        if _claim(finding, rule) == _claim(best, rule) and (switch := notebook.switch(finding.loop.id)):
            reason = f"{finding.reason} But what it does depends on `{switch}`, and one choice was judged."
            return _undecided(described(finding, rule), reason)
    return inspection


def _undecided(inspection: Inspection, reason: str) -> Inspection:
    inspection.verdict, inspection.reason, inspection.mistake = "undecided", reason, None
    return inspection


def _nothing_found(notebook: WatchedNotebook, survey: Survey) -> str:
    suspects = [loop for loop in survey.loops if loop.updates]
    if not suspects:
        return "No loop in the notebook updates weights from rows and targets."
    # The second level is where rows usually are.
    loop = max(suspects, key=lambda loop: (loop.ran, len(loop.within) == 1))
    obstacle = notebook.obstacle(loop.id) if loop.ran else "it could not be made to run"
    return f"Weights seem to be updated in {place_of(loop)}, but {obstacle}."
