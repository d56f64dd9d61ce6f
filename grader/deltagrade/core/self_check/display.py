"""The self-check's result, as HTML for a notebook and as text for anywhere else."""

import re
from dataclasses import dataclass
from html import escape

from deltagrade.core.marking.function_reports import FunctionReport, as_text, function_reports
from deltagrade.core.results import Submission

# Tints over the notebook's own colours, so that both light and dark themes stay readable.
_BOX = (
    "margin:6px 0;padding:8px 12px;border-radius:4px;border-left:5px solid rgb({0});background:rgba({0},.1)"
)
_GREEN, _RED, _AMBER, _GREY = "26,127,55", "207,34,46", "191,135,0", "110,119,129"
_FRAME = 'class="tex2jax_ignore mathjax_ignore" style="max-width:52em;line-height:1.45"'
_CODE = "margin:6px 0;padding:6px 8px;white-space:pre-wrap;background:rgba(127,127,127,.12)"


@dataclass(repr=False)
class Report:
    """A result that shows itself as HTML in a notebook and as text elsewhere."""

    submission: Submission

    def __repr__(self) -> str:
        return as_text(self.submission)

    def _repr_html_(self) -> str:
        submission, found = self.submission, function_reports(self.submission)
        boxes = [_function_box(report) for report in found]
        if len(found) > 1:
            boxes.insert(
                0, f"<p><b>Self-check: {submission.score:g} of {submission.max_score:g} marks</b></p>"
            )
        boxes += [_box(_GREY, _prose(note)) for note in submission.notes]
        return f"<div {_FRAME}>{''.join(boxes)}</div>"


def _function_box(report: FunctionReport) -> str:
    name = f"<code>{escape(report.function)}</code>"
    if not report.failures and report.checks[0].form_only:
        return _box(_GREY, escape(report.checks[0].claim))
    if not report.failures:
        cases = sum(check.cases for check in report.checks)
        return _box(_GREEN, f"<b>✓ {name} passes</b> on all {cases} cases · {report.marks} marks")
    if report.advice:
        return _box(_AMBER, f"<b>… {name} is waiting.</b> {_prose(report.advice)}")
    first, *others = report.failures
    parts = [
        f"<b>✗ {name} is not right yet</b> · {report.marks} marks",
        f"<div><i>{escape(first.claim)}</i></div>",
    ]
    if first.example:
        parts += [
            f'<pre style="{_CODE}">{escape(first.example.call)}</pre><div>{_prose(first.example.problem)}.</div>'
        ]
    if first.hint:
        parts += [f'<div style="margin-top:6px"><b>Hint:</b> {_prose(first.hint)}</div>']
    if others:
        claims = "".join(f"<li>{escape(check.claim)}</li>" for check in others)
        parts += [f"<details><summary>Also not earned ({len(others)})</summary><ul>{claims}</ul></details>"]
    return _box(_RED, "".join(parts))


def _box(colour: str, content: str) -> str:
    return f'<div style="{_BOX.format(colour)}">{content}</div>'


def _prose(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))
