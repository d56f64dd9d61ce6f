"""nbgrader's `submitted/STUDENT/ASSIGNMENT/` tree, which holds every assignment of a course."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from deltagrade.errors import InputError
from deltagrade.lms.definitions import code_in, coverage, is_notebook
from deltagrade.lms.files import LMS_RECORD, OTHER_ASSIGNMENT, File, Folder, Refused, files_in
from deltagrade.lms.names import nbgrader_time
from deltagrade.lms.senders import Intake

COURSE_FILES = ("source", "release", "autograded", "feedback", "gradebook.db", "nbgrader_config.py")

Tasks = dict[str, list[File | Folder]]
"""What the students sent, by the name of the nbgrader assignment."""


def has_timestamp(student: Folder) -> bool:
    return any(isinstance(task, dict) and "timestamp.txt" in task for task in student.values())


def is_tree(students: dict[str, Folder], origin: str) -> bool:
    """Going by most of the class, so that no one student's files change how the others' are read."""
    if sum(map(has_timestamp, students.values())) * 2 > len(students):
        return True
    with_notebooks = [
        sum(any(is_notebook(name) for name, _ in files_in(node)) for node in sent)
        for sent in (_tasks(students).values() if origin.endswith("submitted") else ())
    ]
    return max(with_notebooks, default=0) * 2 > len(students)


def add_tree(
    mail: Intake, students: dict[str, Folder], origin: str, ours: str, functions: Sequence[str]
) -> None:
    task = our_task(_tasks(students), ours, functions)
    for student, folder in students.items():
        if isinstance(inner := folder.get(task), dict):
            mail.ignore({name: node for name, node in folder.items() if name != task}, OTHER_ASSIGNMENT)
            sent = dict(inner)
        elif any(isinstance(node, File) for node in folder.values()):  # Put there by hand.
            sent = dict(folder)
        else:
            mail.ignore(folder, f"sent for another assignment, by a student who has no {task}")
            continue
        attempt = mail.sender(student, origin, "nbgrader").attempts[""]
        if isinstance(timestamp := sent.pop("timestamp.txt", None), File):
            with suppress(Refused):
                attempt.time = nbgrader_time(timestamp.read().decode("utf-8-sig", errors="replace"))
            mail.ignore(timestamp, LMS_RECORD)
        for name, file in files_in(sent):
            attempt.add(name, file)


def our_task(tasks: Tasks, ours: str, functions: Sequence[str]) -> str:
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
