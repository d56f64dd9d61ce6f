"""Holding a plain folder or zip that may hold several students' work, where it would pass for one's."""

from collections import Counter
from collections.abc import Mapping, Sequence

from deltagrade.core.results import Hold
from deltagrade.lms import files
from deltagrade.lms.definitions import code_in, coverage, is_most, is_notebook, is_script, stem_of
from deltagrade.lms.files import File, Folder, files_in, is_zip
from deltagrade.lms.versions import could_be_several_people, words_in

MOST_READ = 50
"""How many files of one folder are read."""


def possibly_mixed(
    students: Mapping[str, Folder], assignment: str, functions: Sequence[str]
) -> dict[str, list[str]]:
    """The folders whose answers are not named as versions of one piece of work, with those answers' names."""
    works = {student: _possible_work(folder) for student, folder in students.items()}
    if all(len(work) < 2 for work in works.values()):
        return {}
    # A word in most of a class's file names is the assignment's. A number may still be a seat's.
    names = [_stem(name) for work in works.values() for name in work]
    uses = Counter(word for name in names for word in words_in(name) if not word.isdecimal())
    common = {word for word, count in uses.items() if len(works) > 2 and count * 2 > len(names)}
    common |= words_in(" ".join([assignment, *functions]))
    found = {}
    for student, work in works.items():
        nameless = common | {word for word in words_in(student) if len(word) > 2}
        if len(work) > 1 and could_be_several_people(map(_stem, work), nameless):
            answers = [name for name in list(work)[:MOST_READ] if _is_answer(name, work[name], functions)]
            if could_be_several_people(map(_stem, answers), nameless):
                found[student] = answers
    return found


def opened(file: File) -> Folder:
    """What a zip holds. One that cannot be read is reported as its student's, when it is graded."""
    try:
        return files.unzip(file, [], files.Allowance.for_download(file.size))
    except files.Refused:
        return {}


def hold(place: str, answers: Sequence[str]) -> Hold:
    """For the mark of a possibly mixed folder or zip."""
    listed = ", ".join(answers[:4]) + (", …" if len(answers) > 4 else "")
    return Hold(
        "several-students",
        f"{place} may hold one student's versions or several students' work ({listed}).",
        "If it is one student's, accept the mark, which is that of the best notebook. If not, grade into a new "
        "--out, and add it to the command as a path of its own (unzip what is around it first).",
    )


def _possible_work(folder: Folder) -> dict[str, File]:
    return {
        name: file for name, file in files_in(folder) if is_notebook(name) or is_script(name) or is_zip(name)
    }


def _stem(path: str) -> str:
    return path[: path.rfind("/") + 1] + stem_of(path)


def _is_answer(name: str, file: File, functions: Sequence[str]) -> bool:
    """A blank or damaged notebook counts, for it may be all that someone sent."""
    if is_zip(name):
        return any(is_notebook(inner) for inner, _ in files_in(opened(file)))
    code = code_in(name, file)
    if is_script(name):
        return is_most(coverage(code or "", functions).defined, functions)
    return code is None or not functions or bool(coverage(code, functions).defined)
