"""From all that one student sent to the notebook that is graded and the files that go with it."""

import posixpath
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import takewhile

from deltagrade.core.results import Hold
from deltagrade.lms.adapters import adapter_for
from deltagrade.lms.definitions import (
    code_in,
    coverage,
    is_most,
    is_notebook,
    is_script,
    signature,
    stem_of,
    used_by,
    without_copy_number,
)
from deltagrade.lms.files import (
    MAX_UNPACKED_FILES,
    Allowance,
    File,
    FileOutcome,
    Refused,
    files_in,
    is_zip,
    unzip,
)
from deltagrade.lms.recognising import Handout
from deltagrade.lms.senders import Attempt, Sender

MAX_UNPACKED_BYTES = 500 * 2**20
MAX_ZIP_NESTING = 3
MAX_COMPANION_BYTES = 50 * 2**20
MAX_COMPANIONS = 200
MAX_CANDIDATES = 50
MAX_ATTEMPTS = 100

_DOCUMENT = re.compile(r"\.(pdf|html?|docx?|odt|rtf|pptx?|otter|rar|7z|tar|tgz|mp4|mov)$", re.IGNORECASE)
_DRAFT = re.compile(r"(?<![a-z])(old|draft|backup|bak|scratch|untitled|checkpoint|template)(?![a-z])")

_Sent = tuple[Attempt, dict[str, File]]
"""An attempt and its files, with zips unpacked."""


@dataclass
class Choice:
    """The notebook to grade for one student, with its files and the outcome of every other file."""

    name: str = ""
    notebook: bytes = b""
    files: dict[str, bytes] = field(default_factory=dict)
    """By path from the notebook's folder, which may begin with `../`."""
    documents: dict[str, bytes] = field(default_factory=dict)
    """What was sent for people to read, such as PDFs, by name."""
    problem: str = ""
    """Why there is no notebook to run, if there is none."""
    path: str = ""
    time: datetime | None = None
    """When this work was first sent. `late` is about the same attempt."""
    late: bool = False
    order: float | None = None
    """The `Attempt.order` of the last attempt that sent it."""
    outcomes: list[FileOutcome] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    misfit: Hold | None = None
    """Why the notebook is no attempt at the assignment, if it is none."""
    rivals: list["Choice"] = field(default_factory=list)
    """Other notebooks that are as likely to be the answer."""
    earlier: list["Choice"] = field(default_factory=list)
    """The other real work of earlier attempts, latest first."""
    sent: list[File] = field(default_factory=list)
    """Every file of every attempt."""

    @cached_property
    def signature(self) -> str:
        """Equal for the same work, however often it was saved or sent."""
        return " ".join(sorted(signature(c.name, c.notebook, c.files) for c in (self, *self.rivals)))


def choose(sender: Sender, functions: Sequence[str], handout: Handout | None = None) -> Choice:
    """The best notebook of the latest attempt that has real work, as far as `handout` tells."""
    attempts = sorted(sender.attempts.values(), key=lambda attempt: attempt.order or 0)[::-1]
    allowance = Allowance(MAX_UNPACKED_BYTES, MAX_UNPACKED_FILES)
    outcomes: list[FileOutcome] = []
    refusals: list[str] = []
    sent = [(attempt, _unpacked(attempt.files, outcomes, refusals, allowance)) for attempt in attempts]
    choice = _Chooser(sender, functions, handout).latest_real_work(sent)
    choice.outcomes[:0] = outcomes
    choice.sent = [file for _, files in sent for file in files.values()]
    choice.outcomes += [
        FileOutcome(file.path, "ignored", "too large to show") for file in sender.documents.values()
    ]
    _add_documents(choice, _pdfs(sent) | sender.documents)
    for earlier in choice.earlier:
        _add_documents(
            earlier, _pdfs([each for each in sent if (each[0].order or 0) <= (earlier.order or 0)])
        )
    if refusals and not choice.path:
        choice.problem = refusals[0]
    return choice


@dataclass
class _Chooser:
    sender: Sender
    functions: Sequence[str]
    handout: Handout | None

    def latest_real_work(self, sent: list[_Sent]) -> Choice:
        """Skips later attempts whose notebook is no answer to this assignment, unless none is one."""
        markable = self.markable(sent)
        if not markable:
            return _nothing(sent)
        latest = choice = self.choose_in(markable[0], sent)
        passed: list[FileOutcome] = []
        while choice.misfit and len(markable) > 1:
            passed += [
                FileOutcome(file.path, "superseded", choice.misfit.cause) for file in markable[0][1].values()
            ]
            sent = [each for each in sent if each is not markable[0]]
            markable = markable[1:]
            choice = self.choose_in(markable[0], sent)
        if choice.misfit:
            return latest
        if latest.misfit:
            choice.warnings.append(f"{latest.misfit.cause} It was sent later, so the earlier work is graded")
            choice.outcomes += passed
        if markable[0] is not sent[0]:
            choice.warnings.append("the latest attempt has no notebook, so an earlier one is graded")
        others = self.date_back(choice, sent)
        if (
            len(sent) > 1
            and adapter_for(self.sender.lms).localised_dates
            and not all(each.time for each, _ in sent)
        ):
            choice.warnings.append("the dates of the attempts cannot be read; check which is the latest")
        elif others and not choice.order:
            choice.warnings.append("two downloads differ and have no dates, so the one given last is graded")
        return choice

    def markable(self, sent: list[_Sent]) -> list[_Sent]:
        """The attempts that have something to mark."""
        return [
            each
            for each in sent
            if any(is_notebook(name) or _is_answer(name, f, self.functions) for name, f in each[1].items())
        ] or [each for each in sent if any(map(is_script, each[1]))]

    def date_back(self, choice: Choice, sent: list[_Sent]) -> bool:
        """Dates the choice from when all of it had first been sent. Returns whether other work came before."""
        seen = {choice.signature: choice}
        for start in range(max(1, len(sent) - MAX_ATTEMPTS), len(sent)):
            if markable := self.markable(sent[start:]):
                then = self.choose_in(markable[0], sent[start:])
                last = seen.setdefault(then.signature, then)
                if then.order:
                    last.time, last.late = then.time, then.late
        choice.earlier = [each for each in list(seen.values())[1:] if not each.misfit and not each.problem]
        if len(sent) > MAX_ATTEMPTS + 1:
            choice.warnings.append(
                f"of {len(sent)} attempts, only the latest and the first {MAX_ATTEMPTS} are kept"
            )
        return len(seen) > 1

    def choose_in(self, chosen: _Sent, sent: list[_Sent]) -> Choice:
        """The likeliest notebook of one attempt, with any that tie as its rivals."""
        choice, *rivals = (self.with_files(name, chosen, sent) for name in self.likeliest(*chosen))
        choice.rivals = [rival for rival in rivals if not rival.problem]
        if self.handout and not choice.problem:
            choice.misfit = self.handout.misfit(choice.name, choice.notebook, choice.files)
        if choice.rivals and not choice.misfit:
            choice.warnings.append(
                f"{len(rivals) + 1} notebooks could be the answer "
                f"({', '.join(each.name for each in (choice, *rivals[:3]))}), so all are marked and the best "
                "counts; if some are other students', give their folder as a path of its own, with a new --out"
            )
        return choice

    def likeliest(self, attempt: Attempt, files: dict[str, File]) -> list[str]:
        """The files that tie as the answer, with the one to prefer at an equal mark first."""
        names = [name for name in files if is_notebook(name) or is_script(name)]
        if len(names) == 1:
            return names
        names = sorted(names, key=lambda name: (is_script(name), name.count("/")))[:MAX_CANDIDATES]
        codes = {name: code_in(name, files[name]) for name in names}
        found = {name: coverage(code or "", self.functions) for name, code in codes.items()}
        uses = {name: used_by(codes[name] or "", set(names) - {name}, codes.get) for name in names}

        def rank(name: str) -> tuple[bool, int, bool, int, bool]:
            parts = [found[each] for each in (name, *uses[name])]
            answered, defined = (len(set().union(*sets)) for sets in zip(*parts, strict=True))
            fits = answered > 0 or is_notebook(name)
            if fits and self.handout and codes[name] is not None:
                beside = {each: files[each].read() for each in uses[name] if codes[each] is not None}
                fits = not self.handout.misfit(name, files[name].read(), beside)
            # A damaged notebook goes before an untouched handout, since it may be the work.
            return fits, answered, codes[name] is None and is_notebook(name), defined, is_notebook(name)

        def recency(name: str) -> tuple[bool, bool, int, int, list[int]]:
            lower = name.lower()
            version = [int(number[:18]) for number in re.findall("[0-9]+", lower)]
            upload = attempt.uploads.get(name, 0)
            return not _DRAFT.search(lower), "final" in lower, upload, -name.count("/"), version

        merits = {name: rank(name) for name in names}
        top = max(merits.values())
        tied = sorted((name for name in names if merits[name] == top), key=recency, reverse=True)
        tied = [name for name in tied if not any(name in uses[other] for other in tied)] or tied
        distinct: dict[tuple[str | None, str], str] = {}
        for name in tied:  # The same code in another folder may have other modules beside it.
            distinct.setdefault((codes[name], posixpath.dirname(name) if uses[name] else ""), name)
        return list(distinct.values())

    def with_files(self, name: str, chosen: _Sent, sent: list[_Sent]) -> Choice:
        """The notebook `name` with the modules and data that go with it, from any attempt."""
        attempt, files = chosen[0], dict(chosen[1])
        file = files.pop(name)
        choice = Choice(name.rpartition("/")[2], path=file.path)
        choice.time, choice.late, choice.order = attempt.time, attempt.late, attempt.order
        try:
            choice.notebook = file.read()
        except Refused as refusal:
            choice.problem = str(refusal)
        choice.outcomes.append(FileOutcome(file.path, "graded", choice.problem))
        for _, later in takewhile(lambda each: each is not chosen, sent):
            for module in sorted(later.keys() & files.keys()):
                if _is_named(module, choice) and _differ(later[module], files[module]):
                    reason = "sent again in a later attempt"
                    choice.outcomes.append(FileOutcome(files.pop(module).path, "superseded", reason))
        if files:
            run = used_by(code_in(name, file) or "", files, lambda each: code_in(each, files[each]))
            _add_companions(choice, files, name.removesuffix(choice.name), run)
        for other in sent:
            if other is not chosen:
                _add_from_other_attempt(choice, *other)
        if any(stem_of(module).encode() in choice.notebook for module in self.sender.shared):
            for module, shared in self.sender.shared.items():
                _give(choice, module, shared)
        return choice


def _pdfs(sent: list[_Sent]) -> dict[str, File]:
    """The latest of each name. A report is often uploaded apart from its notebook."""
    return {
        name: file for _, files in sent[::-1] for name, file in files.items() if name.lower().endswith(".pdf")
    }


def _add_documents(choice: Choice, documents: dict[str, File]) -> None:
    room, kept = MAX_COMPANION_BYTES, set()
    for name, file in documents.items():
        if file.size <= room:
            with suppress(Refused):
                choice.documents[name] = file.read()
                room -= file.size
                kept.add(file.path)
    choice.outcomes = [
        FileOutcome(each.path, "given", "shown beside the notebook in review") if each.path in kept else each
        for each in choice.outcomes
    ]


def _nothing(sent: list[_Sent]) -> Choice:
    latest = sent[0][0]
    names = [name for _, files in sent for name in files]
    only = f", only {', '.join(names[:5])}" if names else ""
    outcomes = [
        FileOutcome(file.path, "ignored", "not a notebook") for _, files in sent for file in files.values()
    ]
    problem = f"No notebook was sent{only}."
    return Choice(problem=problem, time=latest.time, late=latest.late, order=latest.order, outcomes=outcomes)


def _differ(file: File, other: File) -> bool:
    try:
        return file.size != other.size or file.read() != other.read()
    except Refused:
        return True


def _unpacked(
    files: dict[str, File],
    outcomes: list[FileOutcome],
    refusals: list[str],
    allowance: Allowance,
    depth: int = 1,
) -> dict[str, File]:
    """The files, with each zip replaced by what it holds."""
    found = {name: file for name, file in files.items() if not is_zip(name)}
    for name in sorted(filter(is_zip, files), reverse=True):  # otter ends the name with the time.
        path = files[name].path
        try:
            if depth > MAX_ZIP_NESTING:
                raise Refused(f"{path} is refused: zips are nested more than {MAX_ZIP_NESTING} deep.")
            folder = unzip(files[name], outcomes, allowance)
        except Refused as refusal:
            refusals.append(str(refusal))
            outcomes.append(FileOutcome(path, "ignored", str(refusal)))
            continue
        inner = _unpacked(dict(files_in(folder)), outcomes, refusals, allowance, depth + 1)
        prefix = name[: name.rfind("/") + 1] if found.keys().isdisjoint(inner) else f"{name}/"
        found |= {prefix + inner_name: file for inner_name, file in inner.items()}
    return found


def _is_answer(name: str, file: File, functions: Sequence[str]) -> bool:
    return is_script(name) and is_most(coverage(code_in(name, file) or "", functions).defined, functions)


def _add_companions(choice: Choice, files: dict[str, File], folder: str, run: Collection[str]) -> None:
    """Modules first and small before large, so that the limit cuts what matters least."""
    outside = {}

    def importance(name: str) -> tuple[bool, bool, bool, int, str]:
        return name not in run, not name.startswith(folder), not is_script(name), files[name].size, name

    for name in sorted(files, key=importance):
        file = files[name]
        if is_notebook(name) and name not in run:
            result = FileOutcome(file.path, "superseded", f"{choice.name} is the likelier answer")
        elif _DOCUMENT.search(name):
            result = FileOutcome(file.path, "ignored", "neither a notebook nor something that one reads")
        else:
            path = posixpath.relpath(f"/{name}", f"/{folder}")
            result = _give(choice, path, file)
            if result.outcome == "given" and not name.startswith(folder):
                outside[name] = choice.files[path]
        choice.outcomes.append(result)
    for name, data in outside.items():  # An editor may run the notebook from the top folder.
        if not _clashes(name, choice):
            choice.files[name] = data
    for name, data in list(choice.files.items())[::-1]:
        choice.files.setdefault(without_copy_number(name), data)


def _add_from_other_attempt(choice: Choice, attempt: Attempt, files: dict[str, File]) -> None:
    """Students upload a forgotten or corrected module on its own. The work is then as late as its last part."""
    for name, file in files.items():
        if _is_named(name, choice) and name not in choice.files and name != choice.name:
            choice.outcomes.append(_give(choice, name, file))
            if (attempt.order or 0) > (choice.order or 0):
                choice.time, choice.late, choice.order = attempt.time, attempt.late, attempt.order
        else:
            choice.outcomes.append(FileOutcome(file.path, "superseded", "part of another attempt"))


def _is_named(name: str, choice: Choice) -> bool:
    mention = stem_of(name) if is_script(name) else name
    return not is_notebook(name) and not _DOCUMENT.search(name) and mention.encode() in choice.notebook


def _clashes(name: str, choice: Choice) -> bool:
    return any(f"{name}/".startswith(f"{given}/") or given.startswith(f"{name}/") for given in choice.files)


def _give(choice: Choice, name: str, file: File) -> FileOutcome:
    if _clashes(name, choice):
        return FileOutcome(file.path, "superseded", "the notebook has another file of this name")
    room = MAX_COMPANION_BYTES - sum(map(len, choice.files.values()))
    if file.size > room or len(choice.files) >= MAX_COMPANIONS:
        limit = f"{MAX_COMPANION_BYTES >> 20} MB or {MAX_COMPANIONS} files"
        return FileOutcome(file.path, "ignored", f"past the limit of {limit} beside a notebook")
    try:
        choice.files[name] = file.read()
    except Refused as refusal:
        return FileOutcome(file.path, "ignored", str(refusal))
    return FileOutcome(file.path, "given", "put beside the notebook")
