"""Who the server lets in, and the command that starts it."""

import re
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import psutil
import pytest

from deltagrade.errors import InputError
from deltagrade.reporting.review import views
from deltagrade.reporting.review.server import serving
from support.sample_class import results_in


def ask(url, path="", form=None, **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=30)
    headers = {"Content-Type": "application/x-www-form-urlencoded"} | headers
    target = path if path.startswith("/") else parts.path + path
    connection.request("POST" if form else "GET", target, form and urlencode(form), headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def origin(url):
    return f"http://{urlsplit(url).netloc}"


def form_at(url, path):
    return dict(re.findall(r'name="(work|version)" value="(\w+)"', ask(url, path).text))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with serving(results_in(tmp_path_factory.mktemp("served"), questions=True)) as site:
        yield site


@pytest.mark.parametrize("path", ["/", "/static/review.js", f"/{'0' * 32}/", "/%C3%A9", "//"])
def test_nothing_is_served_without_the_token(site, path):
    response = ask(site.url, path)
    assert response.status == 403
    assert urlsplit(site.url).path.strip("/") not in response.text + str(response.headers)


def test_another_host_name_is_refused(site):
    assert ask(site.url, Host="rebound.invalid").status == 400
    assert ask(site.url, Host="localhost:9000").status == 200  # As through a forwarded port.


def test_changes_come_only_from_the_page_itself(site):
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}):
        assert ask(site.url, "names", {"hide": "yes"}, **headers).status == 403
    assert not site.session.state.hide_names
    assert ask(site.url, "names", {"hide": "no"}, Origin=origin(site.url)).status == 200


def test_the_policy_allows_no_inline_script(site):
    policy = ask(site.url).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy


def test_the_address_given_to_the_browser_works_once(site):
    assert ask(site.launch_url).headers["Location"] == urlsplit(site.url).path
    assert ask(site.launch_url).status == 403


@pytest.mark.parametrize("points", ["", "nan", "inf", "-1", "5.01", "1e0", "four", "1,2,3"])
def test_points_that_are_no_mark_are_refused(site, points):
    path = f"questions/1/{site.session.handle('s01')}"
    form = form_at(site.url, path) | {"points": points, "comment": ""}
    assert ask(site.url, path, form, Origin=origin(site.url)).status == 400
    assert site.session.book.history() == []


def test_a_long_class_is_shown_a_page_at_a_time(site, monkeypatch):
    monkeypatch.setattr(views, "ROWS_PER_PAGE", 3)
    pages = [re.findall(r">(s0\d)</a>", ask(site.url, f"?page={number}").text) for number in (1, 3, 99, "x")]
    assert pages == [["s01", "s02", "s03"], ["s07", "s08"], ["s07", "s08"], ["s01", "s02", "s03"]]


def test_a_large_classs_sheet_is_written_by_the_time_that_review_stops(tmp_path, monkeypatch):
    monkeypatch.setattr("deltagrade.reporting.review.session._MOST_WRITTEN_AT_ONCE", 0)
    with serving(results := results_in(tmp_path)) as site, site.session.deciding():
        site.session.book.override("s07", 77.25, reason="Appeal")
    assert ",77.25," in (results / "grades.csv").read_text(encoding="utf-8")


def test_a_port_in_use_gets_a_message(site):
    with (
        pytest.raises(InputError, match="Leave --port out"),
        serving(site.session.book.folder, port=urlsplit(site.url).port),
    ):
        pass


def test_the_command_listens_on_loopback_and_leaves_the_sheet_up_to_date(tmp_path):
    results = results_in(tmp_path)
    command = [sys.executable, "-m", "deltagrade", "review", results, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            assert {each.laddr.ip for each in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}
            path = re.search(r'students/\w+(?=">s07)', ask(url).text)[0]
            form = form_at(url, path) | {"points": "77.25", "check": "", "reason": "Appeal"}
            assert ask(url, f"{path}/override", form, Origin=origin(url)).status == 200
        finally:
            process.terminate()
        assert "deltagrade feedback" in process.communicate()[0]
    assert process.returncode == 0
    assert ",77.25," in (results / "grades.csv").read_text(encoding="utf-8")
