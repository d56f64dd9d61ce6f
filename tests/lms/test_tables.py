from datetime import UTC, datetime

import pytest

from deltagrade.errors import InputError
from deltagrade.lms.groups import groups_in
from deltagrade.lms.people import Person, StudentIndex
from deltagrade.lms.tables import parse_table
from deltagrade.lms.times import parse_moment, times_in, zone_named


def table(text, encoding="utf-8"):
    return parse_table(text.encode(encoding), "file.csv")


@pytest.mark.parametrize(
    "text",
    [
        "group,student\nA,ann\nB,cy\na ,bob\nB,dée\n,eve\n",
        "Our teams\n\nStudent ID;Team\r\nann;1\r\nbob;1\r\n;\r\ncy;2\r\ndée;2\r\n",
        "group,student\nTeam 1,ann\nteam-1.,bob\nTeam 2,cy\nTEAM_2,dée\n",
        "ann,bob\ncy, dée\n",
        "group\tmember 1\tmember 2\nA\tann\tbob\nB\tcy\tdée\n",
        "group,members\nA,ann;bob\nB,cy;dée\n",
        "student,partner\nann,bob\nbob,ann\ncy,dée\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_groups_are_read_however_they_are_laid_out(text, encoding):
    groups = groups_in(table(text, encoding))
    assert [list(map(str, group.members)) for group in groups] == [["ann", "bob"], ["cy", "dée"]]


def test_a_headless_list_of_students_and_groups_is_not_taken_for_pairs():
    with pytest.raises(InputError, match="no header"):
        groups_in(table("ann,A\nbob,A\n"))


@pytest.mark.parametrize(
    "text",
    ["2027-03-05 23:59", "2027-03-05", "5 March 2027 11:59 pm", "Mar 5, 2027 at 11:59pm", "05.03.2027 23:59"],
)
def test_a_time_is_read_as_people_write_it(text):
    assert parse_moment(text) == datetime(2027, 3, 5, 23, 59)


@pytest.mark.parametrize("text", ["2027-03-05T21:00Z", "2027-03-05 23:00 UTC+2", "2027-03-05 22:00 CET"])
def test_a_stated_zone_is_kept(text):
    assert parse_moment(text, "Europe/Berlin") == datetime(2027, 3, 5, 21, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["03/05/2027 10:00", "March 5", "10:00", "soon", "2027-03-05 10:00 IST", "46451"]
)
def test_an_unclear_time_is_refused(text):
    with pytest.raises(InputError, match="YYYY-MM-DD"):
        parse_moment(text)


def test_one_clear_date_settles_the_order_for_the_file():
    times = times_in(table("ID,Submitted at\n1,03/05/2027 10:00\n2,13/05/2027 10:00\n3,\n"))
    assert [moment.day for _, moment in times] == [3, 13]
    with pytest.raises(InputError, match="line 2"):
        times_in(table("ID,Submitted at\n1,03/05/2027 10:00\n"))


def test_a_namesake_who_sent_nothing_is_not_taken_for_one_who_did():
    roster = StudentIndex([("999", "leeann"), ("7", "raybob")])
    ann, other_ann = Person(("999", "70"), ("Ann Lee",)), Person(("1002", "7"), ("Ann Lee",))
    assert roster.find_all([ann, other_ann]) == {ann: "999", other_ann: None}
    assert roster.find(Person(("7",), ("Lee, Ann",))) == "999"  # That 7 is some other kind of number.
    assert roster.find(Person(("999.0",), ())) == "999"


def test_zones_go_by_their_full_names():
    assert zone_named("america/new york") == "America/New_York"
    with pytest.raises(InputError, match="Europe/Berlin"):
        zone_named("Berlin")


def test_a_class_list_is_not_read_as_rows_of_partners():
    with pytest.raises(InputError, match="no column names the group"):
        groups_in(parse_table(b"student,tutor\n1,2\n3,4\n", "list.csv"))
