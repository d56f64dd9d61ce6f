"""Storing the work in a download."""

from functools import cache
from hashlib import sha256

from deltagrade.assignment.loading import Assignment
from deltagrade.gradebook import Gradebook, attempts, namesakes, receiving
from deltagrade.gradebook.superseding import is_as_before_upgrade
from deltagrade.lms.choosing import choose
from deltagrade.lms.download import Download
from deltagrade.lms.recognising import Handout

_SENDERS_PER_COMMIT = 100


def take_in(
    book: Gradebook, download: Download, assignment: Assignment, *, redraw: bool, same_person: bool
) -> list[str]:
    """Stores whatever work has changed. From here on, the download is not needed."""
    known, functions = receiving.received(book), assignment.functions
    # Other functions may single out another notebook.
    salt = sha256(repr(functions).encode()).hexdigest()[:8]
    changed = []
    for sender in download.senders:
        stamp, earlier = sender.stamp(), known.get(sender.student)
        # A sender without a stamp may have changed unseen.
        if redraw or same_person or not stamp or earlier is None or earlier.stamp != stamp + salt:
            changed.append((sender, stamp + salt))
    receiving.account_for_strays(book, download.strays)
    if not changed:
        return []
    handout, warnings = Handout(book.deck()), []
    for start in range(0, len(changed), _SENDERS_PER_COMMIT):
        with book.transaction():
            for sender, stamp in changed[start : start + _SENDERS_PER_COMMIT]:
                choice, holds = choose(sender, functions, handout), []
                if known:
                    holds = namesakes.identify(book, sender, choice, handout, same_person=same_person)
                student = sender.student  # `identify` may have changed it.
                before = receiving.received(book, student).get(student)
                if before and not redraw and is_as_before_upgrade(book, student, choice, before, handout):
                    continue
                is_repair = before and before.lms and not sender.lms
                if before and not is_repair:
                    attempts.keep_latest(book, student)
                remark = receiving.receive(book, sender, choice, stamp, before, handout=handout, holds=holds)
                if (before or choice.earlier) and not is_repair:
                    attempts.keep_attempts(book, student, choice)
                warnings += [f"{student}: {text}." for text in (*choice.warnings, remark) if text]
    return warnings


def keep_all_attempts(book: Gradebook, download: Download, assignment: Assignment) -> None:
    """Results of schema 1 kept only the attempt that was graded."""
    kept, handout = attempts.attempts_by_submitter(book), cache(lambda: Handout(book.deck()))
    with book.transaction():
        for sender in download.senders:
            if len(sender.attempts) > 1 and sender.student not in kept:
                attempts.keep_attempts(book, sender.student, choose(sender, assignment.functions, handout()))
