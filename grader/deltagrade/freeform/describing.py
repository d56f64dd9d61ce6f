"""A finding in the reader's terms: the conventions that it follows, and its binding as assignment.toml."""

import json

from deltagrade.assignment.call_names import free_names
from deltagrade.freeform.findings import Finding, StepFinding
from deltagrade.freeform.protocol import Usage
from deltagrade.freeform.results import Inspection
from deltagrade.freeform.step_decks import STEP_LAWS
from deltagrade_spec.judging import show

# For a trainer that is given its start, and for one that hides it.
_TRAINING_LAWS = {
    "adaline": ("training-equals-its-steps", "each-epoch-follows-the-rule"),
    "perceptron": ("training-equals-its-steps", "each-epoch-follows-the-rule"),
    "hebb": ("training-equals-its-steps", "targets-alone-steer-one-pass"),
}


def described(finding: Finding, rule: str) -> Inspection:
    loop = finding.loop
    inspection = Inspection(
        rule, finding.verdict, finding.reason, loop.owner or f"cell {loop.cell}, line {loop.line}"
    )
    inspection.mistake, inspection.counterexample = finding.mistake, finding.counterexample
    if isinstance(finding, StepFinding):
        usage = finding.reading.step.usage() if rule != "madaline" else None
        inspection.conventions = _conventions(finding, usage)
        inspection.binding = _binding(finding, rule, inspection.conventions, usage)
        inspection.cases = sum(check.cases for check in finding.reading.checks)
        if finding.wired.passes.abrupt:
            inspection.notes.append(
                f"The stopping test, {finding.wired.passes.stop}, ended training after one pass."
            )
        if finding.wired.passes.endless:
            inspection.notes.append(
                f"The stopping test, {finding.wired.passes.stop}, had not ended training when it was cut "
                "short. It may be slow, or never be met."
            )
    return inspection


def _conventions(finding: StepFinding, usage: Usage | None) -> dict[str, str]:
    wired, step, passes = finding.wired, finding.reading.step, finding.wired.passes
    labels = wired.labels[0] if wired.own_labels else step.labels
    rows = passes.rows_in_step
    found = {
        "bias": usage.bias if usage and wired.layout != "none" else wired.layout,
        "labels": {(-1.0, 1.0): "bipolar", (0.0, 1.0): "binary"}.get(
            labels, f"{show(labels[0])} and {show(labels[1])}"
        ),
        "update": "online" if rows <= 1 else "batch" if rows == passes.rows else "minibatch",
    }
    if wired.bias_sign < 0:
        found["bias_input"] = "-1"
    if wired.rate:
        summed = rows > 1 and step.scale > 2 - 1e-6 and any(abs(step.scale / rows - k) < 1e-6 for k in (1, 2))
        scale = round(step.scale / (rows if summed else 1), 6)
        found["step"] = "eta" if scale == 1 else f"{scale:g}eta"
        found |= {"batch": "sum" if summed else "mean"} if rows > 1 else {}
    else:
        found["rate"] = show(step.scale)
    low, high = step.edges
    if abs(low + high) > 1e-6:
        found["threshold"] = show(round((low + high) / 2, 6))
    if high - low > 1e-6:
        found["dead_zone"] = show(round((high - low) / 2, 6))
    if finding.reading.gate:
        found |= {"gate": finding.reading.gate, "units": str(wired.units)}
    return found | {
        "order": "shuffled" if passes.shuffles else "fixed",
        "start": passes.start,
        "stop": passes.stop,
    }


def _binding(finding: StepFinding, rule: str, conventions: dict[str, str], usage: Usage | None) -> str:
    wired = finding.wired
    parts = {
        "weights": ", ".join(wired.weights),
        "bias": wired.bias_name,
        "inputs": ", ".join(wired.inputs),
        "target": wired.target,
        "rate": wired.rate,
    }
    lines = [
        f"# One round of the loop at line {finding.loop.line} of cell {finding.loop.cell} is the step, with"
    ]
    lines += [f"#   {part}: {' '.join(names.split())}" for part, names in parts.items() if names]
    keys = {"adaline": ("labels", "step", "batch", "update"), "perceptron": ("labels", "step", "update")}
    settings = {key: conventions[key] for key in keys.get(rule, ()) if conventions.get(key) in _CHOICES}
    settings = {"bias": usage.bias if usage else wired.layout.replace("none", "column")} | settings
    if usage:
        given = "w" in free_names(usage.call)
        settings |= {"start": "zero"} if not given and conventions["start"] == "zero" else {}
        role, call = "train", usage.call
        laws = [_TRAINING_LAWS[rule][not given and "start" not in settings]]
    else:
        role, _, laws = STEP_LAWS[rule]
        call = ""
        lines.append(
            f"# It has no function that takes the data and gives back the weights. Ask for `{role}`."
        )
    lines += [
        f'rule = "{rule}"',
        "",
        "[conventions]",
        *(f'{key} = "{value}"' for key, value in settings.items()),
    ]
    lines += ["", f"[roles.{role}]", *([f"call = {json.dumps(call, ensure_ascii=False)}"] if call else [])]
    return "\n".join([*lines, f"laws = {{ {', '.join(f'{law} = 1' for law in laws)} }}", ""])


_CHOICES = {"bipolar", "binary", "eta", "2eta", "sum", "mean", "online", "batch"}
