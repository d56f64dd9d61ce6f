from datetime import datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from deltagrade.lms.names import label_of, labels_of, parse_timestamp

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
ids = st.integers(3000, 10**12).map(str)
files = st.text("ab _-.()12é", min_size=1, max_size=12).map("hw{}.ipynb".format)
people = st.text("abcÉéß李'.-", min_size=1, max_size=8).map("{0} {0}".format)
moments = st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1)).map(lambda t: t.replace(microsecond=0))
PIECES = ["_", "1", "2024", " - ", "-", "_attempt_", "-13-45-99-00-00", "_assignsubmission_", "file", "LATE"]
PIECES += ["anon", "+", "Feb 30, 2024 1399 PM", "text.html", ".txt", "\n", "²", "٣", "9" * 5000, "a", " "]


@quick
@given(st.text("abcéß李", max_size=8), st.booleans(), ids, ids, files)
def test_canvas_names_are_read_back(name, late, user, upload, file):
    label = label_of(f"{name}{'_LATE' if late else ''}_{user}_{upload}_{file}")
    assert (label.lms, label.student, label.late, label.file) == ("canvas", user, late, file)


@quick
@given(people, ids, files)
def test_moodle_names_are_read_back(name, participant, file):
    assert label_of(f"{name}_{participant}_assignsubmission_file_{file}")[:4] == (
        "moodle",
        participant,
        name,
        file,
    )


@quick
@given(ids, people, moments, files)
def test_brightspace_names_are_read_back_at_every_hour(user, name, time, file):
    when = f"{time:%b} {time.day}, {time.year} {time.hour % 12 or 12}{time:%M %p}"
    label = label_of(f"{user}-77 - {name} - {when} - {file}")
    assert (label.student, label.name, label.file, label.time) == (user, name, file, time.replace(second=0))


@quick
@given(moments, files)
def test_blackboard_names_are_read_back(time, file):
    label = label_of(f"HW_1_2_jdoe_attempt_{time:%Y-%m-%d-%H-%M-%S}_{file}")
    assert (label.lms, label.time, label.file) == ("blackboard", time, file)


@settings(quick, max_examples=300)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=3))
def test_any_name_is_a_student_or_nothing(names):
    assert all(label.student for label in labels_of(names).values())


def test_a_zone_that_could_be_anywhere_is_left_to_the_deadline():
    assert parse_timestamp("2024-09-20 22:35:01.5 CST").tzinfo is None
    assert parse_timestamp("") is None
