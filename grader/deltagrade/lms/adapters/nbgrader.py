"""nbgrader's `submitted/STUDENT/ASSIGNMENT/` tree, which holds every assignment of a course."""

import re
from collections import defaultdict
from collections.abc import Sequence

from deltagrade.errors import InputError
from deltagrade.lms.adapters import Adapter
from deltagrade.lms.definitions import code_in, coverage, is_notebook
from deltagrade.lms.files import LMS_RECORD, OTHER_ASSIGNMENT, File, Folder, files_in
from deltagrade.lms.names import Label, parse_timestamp
from deltagrade.lms.senders import Intake

_EXCHANGE = re.compile(r"([^+]+)\+([^+]+)\+([0-9]{4}-[0-9]{2}-[0-9]{2} [^+]+)(?:\+.*)?")

Tasks = dict[str, list[File | Folder]]
"""What the students sent, by the name of the nbgrader assignment."""


class Nbgrader(Adapter):
    """Also reads the exchange's folders, named `STUDENT+ASSIGNMENT+TIME`."""

    name = "nbgrader"
    download_rank = 4
    class_folder = "submitted"
    course_files = ("source", "release", "autograded", "feedback", "gradebook.db", "nbgrader_config.py")

    def label_of(self, name: str) -> Label | None:
        if not (match := _EXCHANGE.fullmatch(name)):
            return None
        student, assignment, when = match.groups()
        return Label(self.name, student, "", "", when, parse_timestamp(when), assignment=assignment)

    def refine(
        self, intake: Intake, labels: dict[str, Label], folder: Folder, origin: str
    ) -> dict[str, Label]:
        tasks: Tasks = defaultdict(list)
        for name, label in labels.items():
            tasks[label.assignment].append(folder[name])
        task = _our_task(tasks, intake.assignment, intake.functions)
        ours = {name: label for name, label in labels.items() if label.assignment == task}
        intake.ignore({name: folder[name] for name in labels if name not in ours}, OTHER_ASSIGNMENT)
        return ours

    def is_student(self, folder: Folder) -> bool:
        return any(isinstance(task, dict) and "timestamp.txt" in task for task in folder.values())

    def take_folders(
        self, intake: Intake, folders: dict[str, Folder], loose: dict[str, File], origin: str
    ) -> None:
        if not self._is_tree(folders, origin):
            return
        task = _our_task(_tasks(folders), intake.assignment, intake.functions)
        for student, folder in folders.items():
            if isinstance(inner := folder.get(task), dict):
                intake.ignore({name: node for name, node in folder.items() if name != task}, OTHER_ASSIGNMENT)
                sent = dict(inner)
            elif any(isinstance(node, File) for node in folder.values()):  # Put there by hand.
                sent = dict(folder)
            else:
                intake.ignore(folder, f"sent for another assignment, by a student who has no {task}")
                continue
            attempt = intake.sender(student, origin, self.name).attempts[""]
            if isinstance(timestamp := sent.pop("timestamp.txt", None), File):
                attempt.time = parse_timestamp(timestamp.text())
                intake.ignore(timestamp, LMS_RECORD)
            attempt.add_all(sent)
        folders.clear()

    def _is_tree(self, students: dict[str, Folder], origin: str) -> bool:
        """Going by most of the class, so that no one student's files change how the others' are read."""
        if sum(map(self.is_student, students.values())) * 2 > len(students):
            return True
        if not origin.endswith(self.class_folder):
            return False
        with_notebooks = [
            sum(any(is_notebook(name) for name, _ in files_in(node)) for node in sent)
            for sent in _tasks(students).values()
        ]
        return max(with_notebooks, default=0) * 2 > len(students)


def _our_task(tasks: Tasks, ours: str, functions: Sequence[str]) -> str:
    """Which of the course's assignments is ours: by its name, else by what a few students define."""

    def fit(task: str) -> tuple[bool, int]:
        if task.casefold() == ours.casefold() or len(tasks) == 1:
            return True, 0
        sample = (entry for node in tasks[task][:5] for entry in files_in(node) if is_notebook(entry[0]))
        codes = (code_in(*entry) or "" for entry in sample)
        return False, max((len(coverage(code, functions).defined) for code in codes), default=0)

    fits = {task: fit(task) for task in tasks}
    top = max(fits.values(), default=None)
    best = [task for task in tasks if fits[task] == top]
    if len(best) > 1:
        raise InputError(
            f"The nbgrader assignments {', '.join(best[:5])} fit {ours} equally well. "
            "Grade a copy of the tree that holds only one of them."
        )
    return best[0] if best else ""


def _tasks(students: dict[str, Folder]) -> Tasks:
    tasks: Tasks = defaultdict(list)
    for folder in students.values():
        for name, node in folder.items():
            if isinstance(node, dict):
                tasks[name].append(node)
    return tasks
