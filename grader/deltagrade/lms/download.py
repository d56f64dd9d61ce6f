"""Sorting a download by who sent what, in whichever layout it comes."""

import io
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from deltagrade.errors import InputError
from deltagrade.lms import files, mixed
from deltagrade.lms.adapters import adapter_for, adapters, plain
from deltagrade.lms.definitions import is_notebook, is_script, stem_of
from deltagrade.lms.files import File, FileOutcome, Folder, is_zip, readable_name
from deltagrade.lms.identities import settle_ids
from deltagrade.lms.names import Label, labels_of
from deltagrade.lms.senders import Attempt, Intake, Sender

MAX_DOWNLOADS_IN_A_FOLDER = 20
"""More zips than this side by side are students' own, and are not searched for a class."""


@dataclass
class Download:
    """Everything under the paths of one run, sorted by sender."""

    senders: list[Sender]
    strays: list[FileOutcome]
    """The files that are nobody's work."""
    warnings: list[str]


@contextmanager
def open_download(
    paths: Sequence[Path],
    assignment: str,
    functions: Sequence[str],
    *,
    skip: Collection[Path] = (),
    earlier: Mapping[str, str] | None = None,
) -> Iterator[Download]:
    """Sorts everything under `paths` by sender. The files can be read until the context ends.

    `earlier` gives, by id, where the plain files of earlier runs were.
    Senders from an LMS come first, so that a plain file with the same id can replace their work.
    """
    with ExitStack() as archives:
        sorter = _Sorter(Intake(assignment, functions), archives)
        sorter.add_paths(paths, {str(folder.resolve()) for folder in skip})
        senders = sorted(sorter.intake.senders.values(), key=lambda sender: not sender.lms)
        yield Download(senders, sorter.intake.strays, settle_ids(senders, earlier or {}))


class _Sorter:
    def __init__(self, intake: Intake, archives: ExitStack) -> None:
        self.intake, self.archives = intake, archives

    def add_paths(self, paths: Sequence[Path], skip: Collection[str]) -> None:
        single_files: dict[str, dict[str, File]] = defaultdict(dict)
        several_zips = sum(is_zip(path.name) for path in paths) > MAX_DOWNLOADS_IN_A_FOLDER
        # What is given as a path of its own is read once, and not again as part of the folder around it.
        own_paths = {str(path.resolve()) for path in paths if is_zip(path.name) or path.is_dir()}
        for path in {os.path.abspath(path): path for path in paths}.values():
            shown, name = readable_name(os.path.normpath(path)), readable_name(path.name)
            if path.is_dir():
                tree = files.disk_folder(
                    str(path.resolve()), shown, self.intake.strays, skip, apart=own_paths
                )
                self.sort(tree, shown)
            elif not path.is_file():
                raise InputError(f"{path} does not exist. Give the LMS's zip, a folder or notebook files.")
            elif several_zips or not is_zip(name) or labels_of([name]) or not self.add_zip(path, shown):
                folder = readable_name(os.path.dirname(os.path.abspath(path)))
                single_files[folder][name] = files.disk_file(str(path), shown)
        for origin, named in single_files.items():
            labels = labels_of(named)
            self.add_labelled(dict(named), labels, origin)
            for name in sorted(named.keys() - labels.keys()):
                if is_notebook(name) or is_script(name) or is_zip(name):
                    self.intake.sender(stem_of(name), origin).attempts[""].add(name, named[name])
                else:
                    self.intake.ignore(named[name], plain.NOT_WORK)

    def add_zip(self, path: Path, shown: str) -> bool:
        """A zip that is named on the command line holds a class, unless otter made it."""
        archive = files.open_zip(path, shown)
        return self.add_archive(
            archive, shown, path.stat().st_size, is_class=not files.is_otter_export(archive)
        )

    def add_if_download(self, name: str, file: File) -> bool:
        """A zip in a folder is one student's, unless an LMS named what is in it."""
        try:
            archive = files.open_zip(file.location or io.BytesIO(file.read()), file.path)
        except files.Refused:
            return False
        tops = {entry.partition("/")[0] for entry in archive.namelist()}
        students = {label.student for label in labels_of(tops).values()}
        prefixes = tuple(prefix for adapter in adapters() for prefix in adapter.zip_prefixes)
        is_class = len(students) > 1 or (bool(students) and name.startswith(prefixes))
        is_class = is_class or any(adapter.is_class_zip(archive.namelist()) for adapter in adapters())
        return self.add_archive(archive, file.path, file.size, is_class=is_class)

    def add_archive(self, archive: ZipFile, origin: str, size: int, *, is_class: bool) -> bool:
        if is_class:
            self.archives.enter_context(archive)
            folder = files.zip_folder(archive, origin, self.intake.strays, files.Allowance.for_download(size))
            self.sort(folder, origin, zipped=True)
        else:
            archive.close()
        return is_class

    def sort(self, folder: Folder, origin: str, *, zipped: bool = False) -> None:
        """Adds a folder that holds a class."""
        labels = labels_of(folder)
        self.add_labelled(folder, labels, origin)
        rest = {name: node for name, node in folder.items() if name not in labels}
        for adapter in adapters():
            if isinstance(work := rest.get(adapter.class_folder), dict):
                for name in rest.keys() - {adapter.class_folder}:
                    routine = name in adapter.course_files
                    reason = files.OTHER_ASSIGNMENT if routine else f"outside {adapter.class_folder}/"
                    self.intake.ignore(rest[name], reason)
                self.sort(work, f"{origin}/{adapter.class_folder}")
                return
        if labels:
            self.intake.ignore(rest.pop("index.html", {}), files.LMS_RECORD)
        folders = {name: node for name, node in rest.items() if isinstance(node, dict)}
        loose = {name: node for name, node in rest.items() if isinstance(node, File)}
        is_class = any(origin.endswith(each.class_folder) for each in adapters() if each.class_folder)
        alone = not labels and not is_class and plain.is_alone(folders, loose)
        for name, inner in list(folders.items()):
            if plain.holds_a_class(name, inner, alone=alone, zipped=zipped):
                self.sort(folders.pop(name), f"{origin}/{name}")
        for adapter in adapters():
            adapter.take_folders(self.intake, folders, loose, origin)
        self.add_plain(folders, loose, origin)

    def add_plain(self, folders: dict[str, Folder], loose: dict[str, File], origin: str) -> None:
        """Adds the loose files, and holds the plain folders and zips that may hold several students' work."""
        zips = list(filter(is_zip, loose))
        if len(zips) <= MAX_DOWNLOADS_IN_A_FOLDER and ".zip/" not in origin.lower():  # Nesting has to end.
            for name in zips:
                if self.add_if_download(name, loose[name]):
                    del loose[name]
        zips = list(filter(is_zip, loose))
        if len(zips) <= MAX_DOWNLOADS_IN_A_FOLDER:
            folders |= {name: mixed.opened(loose[name]) for name in zips}
        plain.add_files(self.intake, loose, origin)
        found = mixed.possibly_mixed(folders, self.intake.assignment, self.intake.functions)
        for name, answers in found.items():
            if sender := self.intake.senders.get(("", stem_of(name) if name in loose else name, origin)):
                sender.holds.append(mixed.hold(f"{origin}/{name}", answers))

    def add_labelled(self, folder: Folder, labels: dict[str, Label], origin: str) -> None:
        """Adds the files and folders that an LMS has named."""
        refined: dict[str, Label] = {}
        for adapter in adapters():
            if own := {name: label for name, label in labels.items() if label.lms == adapter.name}:
                refined |= adapter.refine(self.intake, own, folder, origin)
        for name, node in folder.items():
            if not (label := refined.get(name)):
                continue
            person = label.name if adapter_for(label.lms).ids_can_clash else ""
            sender = self.intake.senders.setdefault(
                (label.lms, label.student, person), Sender(label.student, label.name, label.lms, origin)
            )
            attempt = sender.attempts.setdefault(label.attempt or origin, Attempt(time=label.time))
            attempt.late |= label.late
            if isinstance(node, dict):
                attempt.add_all(node)
            elif label.file:
                attempt.add(label.file, node, label.upload)
            else:
                self.intake.ignore(node, files.LMS_RECORD)
