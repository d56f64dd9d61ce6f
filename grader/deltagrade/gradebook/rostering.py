"""Keeping the roster, and putting each piece of work under the id of the student whose it is."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from deltagrade.errors import InputError, suggestion
from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.joining import separate
from deltagrade.gradebook.receiving import enrol
from deltagrade.gradebook.renaming import rename
from deltagrade.lms.people import Person, id_key, names_agree
from deltagrade.lms.roster import Filing, Listing, Roster, RosterIndex
from deltagrade.lms.senders import Sender

_LMS, _MATCHES, _WAITING = "roster", "matches", "waiting work"


def kept_roster(book: Gradebook) -> Roster | None:
    """The roster that the results were last given, if any."""
    if (lms := book.setting(_LMS, str)) is None:
        return None
    rows = book._sql("SELECT listing FROM people WHERE listing IS NOT NULL ORDER BY id")
    return Roster(lms, [msgspec.json.decode(json, type=Listing) for (json,) in rows])


def filings(book: Gradebook) -> dict[str, Filing]:
    """How each student's own work was known in its download."""
    return {
        student: Filing((filed_as, *msgspec.json.decode(aliases)), name, lms)
        for student, filed_as, aliases, name, lms in book._sql(
            "SELECT student, filed_as, aliases, name, lms FROM submissions"
        )
    }


def apply_roster(
    book: Gradebook,
    given: Roster | None,
    matches: Mapping[str, str],
    senders: Sequence[Sender],
    assignment: str,
    *,
    same_person: bool = False,
) -> tuple[dict[str, str], list[str]]:
    """Gives the kept work and the `senders` their ids on the roster.

    Returns the owners of work that is to be joined to their attempts once it is stored, and warnings.

    `matches` says whose some of the work is, by the id in the download. It is remembered, as the roster is.
    """
    if not (roster := given or kept_roster(book)):
        if matches:
            raise InputError("--match says who on the roster sent some work, so give --roster too.")
        return {}, []
    separate(book, matches)
    index, kept = RosterIndex(roster), filings(book)
    present = {filing.ids[0]: student for student, filing in kept.items()}
    everything = {filing.ids[0]: filing for filing in kept.values()}
    for sender in senders:
        filing = Filing((sender.student, *sender.aliases), sender.name, sender.lms)
        if sender.lms or sender.student not in everything:
            everything[sender.student] = filing
    with book.transaction():
        named, listed = _named(index, matches, everything), {listing.id for listing in roster.listings}
        known = (book.setting(_MATCHES, dict[str, str]) or {}) | named
        meant = index.meant(everything, assignment) | {
            work: found
            for work, id in known.items()
            if work in everything and ((found := index.with_id(id)) or not id)
        }
        claims = _claims(meant)
        if same_person:
            settled = known.keys() | {work for work, id in present.items() if id in listed}
            named = _resubmissions(claims, {sender.student for sender in senders}, settled) | named
        warnings = [
            f"{work} could be {' or '.join(str(each.person) for each in listings[:5])}."
            for work, listings in meant.items()
            if len(listings) > 1
        ]
        ids: dict[str, str] = {}
        earlier, waiting = {}, defaultdict(list)
        for listing, claimants in claims.items():
            latest = _latest(listing, claimants, everything, present, known, named)
            ids |= dict.fromkeys(latest, listing.id)
            if named.keys() & claimants:
                known |= dict.fromkeys(claimants, listing.id)
            for work in (each for each in claimants if each not in latest):
                if known.get(work) and listing in index.with_id(known[work]):
                    earlier[work] = listing.id
                else:
                    waiting[listing.id].append(work)
            if listing.id in waiting:
                warnings.append(
                    f"{' and '.join(claimants[:5])} all fit {listing.person}. If they are that student's "
                    f"attempts, say which is the latest with --match WORK={listing.id}."
                )
        book.set_setting(_MATCHES, known or None)
        for filed_as in everything.keys() - ids.keys():
            ids[filed_as] = f"{filed_as} (not on the roster)" if filed_as in listed else filed_as
        moves = {student: ids[filed_as] for filed_as, student in present.items()}
        moves |= _without_work(book, index, ids, staying=listed | kept.keys())
        rename(book, {old: new for old, new in moves.items() if old != new}, staying=listed)
        book.set_setting(
            _WAITING, {id: [ids[each] for each in works] for id, works in waiting.items()} or None
        )
        if given:
            _keep(book, given)
    for sender in senders:
        sender.filed_as, sender.student = sender.student, ids[sender.student]
    return {ids[work]: student for work, student in earlier.items()}, warnings


def listings_of(book: Gradebook, people: Iterable[Person]) -> dict[Person, Listing]:
    """Those of `people` who are surely one student on the roster. They may go by their id in the download."""
    if not (roster := kept_roster(book)):
        return {}
    filed_as = {student: filing.ids[:1] for student, filing in filings(book).items()}
    listings = [replace(each, aliases=each.aliases + filed_as.get(each.id, ())) for each in roster.listings]
    index = RosterIndex(Roster(roster.lms, listings))
    return {person: found[0] for person in people if len(found := index.like(person)) == 1}


def forget_matches(book: Gradebook, student: str, filed_as: str) -> None:
    """Drops what `--match` said about a student, and what waits for it."""
    waiting = book.waiting_work().items()
    book.set_setting(
        _WAITING, {id: [w for w in works if w != student] for id, works in waiting if id != student}
    )
    matches = book.setting(_MATCHES, dict[str, str]) or {}
    book.set_setting(
        _MATCHES, {work: id for work, id in matches.items() if id != student and work != filed_as} or None
    )


def _named(
    index: RosterIndex, matches: Mapping[str, str], everything: Mapping[str, Filing]
) -> dict[str, str]:
    """The roster's id for each of this run's matches. It is empty for work that is said to be nobody's."""
    named = {}
    for work, student in matches.items():
        if work not in everything:
            raise InputError(
                f"--match: no work is filed as {work!r}. {suggestion(work, list(everything)[:200])}"
            )
        found = (index.with_id(student) or index.named(student)) if student else []
        if student and len(found) != 1:
            raise InputError(f"--match: {student!r} is not the id of one student on the roster.")
        named[work] = found[0].id if student else ""
    return named


def _claims(meant: Mapping[str, list[Listing]]) -> dict[Listing, list[str]]:
    """For each student, the filings that fit them alone."""
    claims = defaultdict(list)
    for filed_as, listings in meant.items():
        if len(listings) == 1:
            claims[listings[0]].append(filed_as)
    return claims


def _resubmissions(claims: Mapping[Listing, list[str]], sent: set[str], settled: set[str]) -> dict[str, str]:
    """What `--same-person` matches: for each student, the one new name in this run that fits them."""
    found = {}
    for listing, claimants in claims.items():
        new = [each for each in claimants if each in sent and each not in settled]
        if len(new) == 1 < len(claimants):
            found[new[0]] = listing.id
    return found


def _latest(
    listing: Listing,
    claimants: list[str],
    everything: Mapping[str, Filing],
    present: Mapping[str, str],
    told: Collection[str],
    named: Mapping[str, str],
) -> list[str]:
    """Which of the filings that fit a student goes under their id: none if that is unclear, two for a repair."""
    # A file that is saved under a student's id repairs what came through the LMS.
    own_ids = set(map(id_key, listing.person.ids_and_logins()))
    through_lms = [each for each in claimants if everything[each].lms]
    repairs = [each for each in claimants if each not in through_lms and id_key(each) in own_ids]
    chosen = (
        [each for each in named if each in claimants][-1:]
        or [each for each in claimants if present.get(each) == listing.id]
        or [each for each in claimants if each in told][-1:]
    )
    if not chosen:
        chosen = claimants if len(claimants) == 1 else through_lms if len(through_lms) == 1 else []
    pair = {*through_lms, *repairs}
    is_repair = len(through_lms) == len(repairs) == 1 and not present.keys() >= pair and pair >= set(chosen)
    was_joined = all(each in told for each in pair)
    return [*through_lms, *repairs] if is_repair and not was_joined else chosen


def _without_work(
    book: Gradebook, index: RosterIndex, ids: Mapping[str, str], staying: set[str]
) -> dict[str, str]:
    """New ids for partners who sent nothing, and for those whose extension came before their work."""
    names = book.partner_names()
    moves = {}
    for id, json in book._sql(
        """SELECT id, listing FROM people UNION
        SELECT student, NULL FROM entries WHERE student != '' AND student NOT IN (SELECT id FROM people)"""
    ):
        if id in staying:
            continue
        if json:  # A namesake may have left the class, so the name is not enough.
            known = msgspec.json.decode(json, type=Listing)
            found = index.with_id(id) or [each for alias in known.aliases for each in index.with_id(alias)]
            found = [each for each in found if names_agree([each.name], known.name)]
        else:
            found = index.with_id(id) or index.named(names.get(id, id))
        if id in ids or len(set(found)) == 1:
            moves[id] = ids.get(id) or found[0].id
    return moves


def _keep(book: Gradebook, roster: Roster) -> None:
    book._sql("UPDATE people SET listing = NULL")
    for listing in roster.listings:
        enrol(book, listing.id)
        book._sql("UPDATE people SET listing = ? WHERE id = ?", msgspec.json.encode(listing), listing.id)
    book.set_setting(_LMS, roster.lms)
