"""From all the loops of a notebook to one verdict. In any doubt it is `undecided`, and never `wrong`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from deltagrade.core.deck import Limits
from deltagrade.freeform.describing import described
from deltagrade.freeform.judgements import Judgement, StepJudgement, judge_loop
from deltagrade.freeform.protocol import GUEST_MODULE, LoopSeen, StepFacts, Survey
from deltagrade.freeform.results import Inspection
from deltagrade.freeform.rules import OTHER_NAME_PATTERN, RULES, RuleTraits
from deltagrade.freeform.unmapped import judge_unmapped
from deltagrade.freeform.watched import WatchedNotebook
from deltagrade.notebook.reading import Cell
from deltagrade.sandbox.fork_server import ForkServer
from deltagrade.sandbox.notebook import SandboxedNotebook
from deltagrade.sandbox.protocol import Extension, Load

WIDTHS = (2, 4, 3, 5, 1)
"""How many inputs to give made-up data, in the order tried."""
_Measured = dict[int, StepFacts | None]


def inspect_cells(
    fork_server: ForkServer, cells: Sequence[Cell], files: Mapping[str, bytes], rule: str, limits: Limits
) -> Inspection:
    """Runs the cells in the sandbox, and judges them as an implementation of `rule`."""
    # One question replays a loop's body hundreds of times, so it is given a statement's time.
    limits = replace(limits, call_seconds=limits.statement_seconds)
    first: Inspection | None = None
    for width in WIDTHS:
        load = Load([], (), extension=Extension(GUEST_MODULE, "Watcher", (width, RULES[rule].layered)))
        notebook = WatchedNotebook(SandboxedNotebook(fork_server, cells, files, limits, load))
        inspection, survey = _inspect(notebook, RULES[rule])
        if survey.made_up:
            inspection.notes.append(f"Made-up numbers stood in for {', '.join(survey.made_up)}.")
        inspection.notes += notebook.sandbox.notes[:5]
        inspection.flags = list(notebook.sandbox.flags)
        if inspection.verdict != "undecided":
            return inspection
        if not first or (inspection.entry_point and not first.entry_point):
            first = inspection
        if notebook.halts or not (survey.made_up and any(loop.updates for loop in survey.loops)):
            break
    assert first
    return first


def _inspect(notebook: WatchedNotebook, rule: RuleTraits) -> tuple[Inspection, Survey]:
    """The notebook's own calls come first. Only if they settle nothing are others made up."""
    survey = notebook.survey()
    measured: _Measured = {}
    judgements = _judgements(notebook, survey, rule, measured)
    if not any(each.verdict == "correct" for each in judgements) or _unexamined(survey, judgements, rule):
        notebook.ask("call_trainers()", bool)
        if (after_calls := notebook.survey()).loops and after_calls != survey:
            survey, measured = after_calls, {loop: facts for loop, facts in measured.items() if facts}
            judgements = _judgements(notebook, survey, rule, measured)
    if not judgements:
        return Inspection(rule.name, "undecided", _nothing_found(notebook, survey)), survey
    return _weigh(notebook, survey, judgements, rule), survey


def _judgements(
    notebook: WatchedNotebook, survey: Survey, rule: RuleTraits, measured: _Measured
) -> list[Judgement]:
    steps = _steps(notebook, survey, rule, measured)
    found = {number: judge_loop(notebook, *steps[number], rule) for number in sorted(steps)}
    for loop in sorted(survey.loops, key=lambda loop: -len(loop.within)):
        known = found.get(loop.id)
        settled = known and known.verdict != "undecided"
        holds_one = any(other and loop.id in other.loop.within for other in found.values())
        if loop.ran and loop.updates and not settled and not holds_one:
            found[loop.id] = judge_unmapped(notebook, loop, rule) or known
    return [judged for judged in found.values() if judged]


def _steps(
    notebook: WatchedNotebook, survey: Survey, rule: RuleTraits, measured: _Measured
) -> dict[int, tuple[LoopSeen, StepFacts]]:
    """A step is the innermost loop body that holds the whole of the rule."""
    steps: dict[int, tuple[LoopSeen, StepFacts]] = {}
    for loop in sorted((loop for loop in survey.loops if loop.ran), key=lambda loop: -len(loop.within)):
        inner = [facts for seen, facts in steps.values() if loop.id in seen.within and facts.steady]
        complete = [part for part in inner if part.feedback and not part.unexplained]
        if any(part.units > 1 or not rule.layered for part in complete):
            continue
        if loop.id not in measured:
            measured[loop.id] = notebook.ask(f"describe({loop.id})", StepFacts)
        facts = measured[loop.id]
        # A sum of products that nothing feeds back into is as likely to be a net input as a step.
        if not facts or not (facts.feedback or (facts.steady and (loop.updates or not rule.feedback))):
            continue
        if all(_completeness(facts) > _completeness(part) for part in inner):
            steps = {number: step for number, step in steps.items() if loop.id not in step[0].within}
            steps[loop.id] = loop, facts
    return steps


def _completeness(facts: StepFacts) -> tuple[int, ...]:
    return facts.feedback, facts.units, not facts.unexplained, facts.bias == "learned"


def _claims(owner: str, rule: RuleTraits) -> int:
    """1 if a name claims to be this rule, −1 if it claims to be another, else 0."""
    if re.search(rule.name_pattern, owner.lower()):
        return 1
    patterns = [OTHER_NAME_PATTERN, *(other.name_pattern for other in RULES.values())]
    return -1 if re.search("|".join(patterns), owner.lower()) else 0


def _claim(judged: Judgement, rule: RuleTraits) -> int:
    trainer = judged.facts.trainer if isinstance(judged, StepJudgement) else ""
    return _claims(f"{judged.loop.owner} {trainer}", rule)


def _unexamined(survey: Survey, judgements: list[Judgement], rule: RuleTraits) -> list[LoopSeen]:
    """Loops that seem to update weights, may be the rule that is sought, and could not be judged."""
    examined = {update.source for judged in judgements for update in judged.loop.updates}
    around = {number for judged in judgements for number in judged.loop.within}
    strongest = max((_claim(judged, rule) for judged in judgements), default=0)

    def is_candidate(loop: LoopSeen) -> bool:
        owners = [update.owner for update in loop.updates if update.source not in examined]
        return any(_claims(f"{loop.owner} {owner}", rule) >= max(strongest, 0) for owner in owners)

    return [each for each in survey.loops if (each.id not in around or rule.layered) and is_candidate(each)]


def _weigh(
    notebook: WatchedNotebook, survey: Survey, judgements: list[Judgement], rule: RuleTraits
) -> Inspection:
    """One verdict from those on the loops. A loop counts for more if its name claims to be the rule."""
    ranked = sorted(judgements, key=lambda each: (-_claim(each, rule), each.other_rule is not None))
    best = next((each for each in ranked if each.verdict == "correct"), ranked[0])
    inspection = described(best, rule)
    if best.verdict == "correct":
        for rival in (judged for judged in ranked if judged.verdict == "wrong"):
            gap = _claim(rival, rule) - _claim(best, rule)
            slip = not rival.other_rule and rival.mistake != "squashed-output"
            if gap > 0 or (gap == 0 and (slip or _claim(rival, rule) > 0)):
                reason = f"The notebook has a right version in {best.loop.place}, and a wrong one."
                return _undecided(described(rival, rule), f"{reason} {rival.reason}")
            note = f"Not counted, since it seems to be meant as another rule: {rival.loop.place}."
            inspection.notes.append(note)
    if best.verdict != "wrong":
        return inspection
    equals = [each for each in ranked if _claim(each, rule) == _claim(best, rule)]
    if undecided := [each for each in equals if each.verdict == "undecided"]:
        return described(undecided[0], rule)
    rivals = [loop.place for loop in _unexamined(survey, judgements, rule)]
    if _claim(best, rule) <= 0 and not any(_claims(update.owner, rule) > 0 for update in best.loop.updates):
        rivals += [f"`{name}`" for name in survey.definitions if _claims(name, rule) > 0]
    if rivals:
        reason = f"{best.reason} But {rivals[0]} may hold the rule too, and could not be judged."
        return _undecided(inspection, reason)
    for judged in equals:
        if switch := notebook.ask(f"switch({judged.loop.id})", str):
            reason = f"{judged.reason} But what it does depends on `{switch}`, and one choice was judged."
            return _undecided(described(judged, rule), reason)
    return inspection


def _undecided(inspection: Inspection, reason: str) -> Inspection:
    return replace(inspection, verdict="undecided", reason=reason, mistake=None)


def _nothing_found(notebook: WatchedNotebook, survey: Survey) -> str:
    suspects = [loop for loop in survey.loops if loop.updates]
    if not suspects:
        return "No loop in the notebook updates weights from rows and targets."
    # The second level is where rows usually are.
    loop = max(suspects, key=lambda loop: (loop.ran, len(loop.within) == 1))
    cause = "it could not be made to run"
    if loop.ran:
        cause = notebook.ask(f"why_unmapped.get({loop.id})", str) or "it could not be run as one step"
    return f"Weights seem to be updated in {loop.place}, but {cause}."
