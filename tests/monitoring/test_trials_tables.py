import csv
import io
from dataclasses import replace
from datetime import date, time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from realgap.errors import InputError
from realgap.monitoring.trials.attempts import Given
from realgap.monitoring.trials.ledger import Ledger
from realgap.monitoring.trials.tables import read_table

HEADERS = (
    ("date", "time", "outcome", "failure", "help", "recovery", "floor", "notes"),
    ("Day", "Time of day", "Success? (y/n)", "Failure_Mode", "HELP NEEDED", "Recovery [s]",
     " Floor", "Comments"),
)  # fmt: skip
WORDS = (("ok", "fail"), ("Yes", "no"), ("1", "0"), ("PASS", "Failed"), ("Success", "failure"))
DATES = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%A, %B %d, %Y")
rows = st.tuples(
    st.dates(date(2025, 3, 13), date(2025, 3, 31)),
    st.times().map(lambda t: time(t.hour, t.minute)),
    st.booleans(),
    st.booleans(),
    st.sampled_from([None, 0.5, 12.25]),
    st.sampled_from(["", "wet; cold", 'a "late" start, again', "=1+1", "success"]),
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "trials.csv"

    def attempts(text, name="trials.csv"):
        path.write_text(text, newline="")
        return read_table(path, name)

    return attempts


@settings(max_examples=25)
@given(
    st.lists(rows, min_size=1, max_size=6),
    *map(st.sampled_from, (HEADERS, WORDS, DATES, ("%H:%M", "%I:%M %p"), ",;\t|")),
    st.sampled_from(["", "\ufeff", "Results\r\n\r\n", "Trials, March\nOutcome of each run\n"]),
    st.permutations(range(8)),
)
def test_a_table_reads_the_same_however_it_is_typed(
    read, truth, header, words, dates, clock, separator, title, order
):
    lines = [header]
    for day, moment, success, helped, recovery, note in truth:
        seconds = str(recovery or "").replace(".", "," if separator == ";" else ".")
        judged = (words[not success], "" if success else "Slipped", "yes" if helped else "none")
        lines += [(f"{day:{dates}}", f"{moment:{clock}}", *judged, seconds, "tile", note), [""] * 8]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([line[i] for i in order] for line in lines)
    found = read(title + text.getvalue())
    assert [(a.day, a.time, a.success, bool(a.help), a.recovery, a.notes) for a in found] == [
        (str(day), str(moment), *rest) for day, moment, *rest in truth
    ]
    assert all(a.failure == "slipped" * (not a.success) for a in found)
    assert all(a.conditions == {"floor": "tile"} and a.damage is None for a in found)


@pytest.mark.parametrize(
    ("text", "outcomes"),
    [
        ("Results\nsuccess\nyes\nno\n", [True, False]),
        ("Results\nsuccess\nfail\n", [True, False]),
        ("run,failed\n#1,yes\n#2,no\n# 3,no\nTotal,1\n", [False, True]),
        ("run,result\n1,fail (fell)\n2,aborted\n3,\n", [False, None, None]),
        ("| outcome | recovery |\n|---|---|\n| ✓ | |\n| S | |\n", [True, True]),
        ("run result\n1 ok\n2 fail\n", [True, False]),
        ("outcome,notes\nok,slow, but fine\n", [True]),
    ],
)
def test_odd_tables(read, text, outcomes):
    assert [attempt.success for attempt in read(text)] == outcomes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("outcome\nok\nx\n", 'line 3: the outcome "x"'),
        ("date,outcome\n03/04/2025,ok\n", "line 2: .* may be 2025-03-04 or 2025-04-03"),
        ("date,outcome\n2025-02-30,ok\n", "line 2: .* is no date"),
        ("time,outcome\n25:00,ok\n", "line 2: .* is no time"),
        ("outcome,failure\nok,\n,fell\n", "line 3: it names the failure"),
        ("outcome,recovery\nok,soon\n", "line 2: the recovery time"),
        ('outcome,recovery\nok,"1,250"\n', "line 2.* decimals or thousands"),
        ("notes,outcome\nfine,ok\nno, bad,ok\n", "line 3 has 3 cells"),
        ("outcome\n", "it has no attempts"),
        pytest.param("outcome\n" + "ok\n" * 20_001, "it is past the limit of 20,000", id="long"),
    ],
)
def test_what_is_ambiguous_is_named(read, text, cause):
    with pytest.raises(InputError, match=f"trials.csv: {cause}"):
        read(text)


def test_a_workbook_reads_as_its_csv(read, tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    header = ["Date", "Time", "Passed", "Recovery (ms)", "Version"]
    for row in (["Results"], [], header, [date(2025, 3, 4), time(9, 30), True, 250.5, 1.5]):
        book.active.append(row)
    book.save(tmp_path / "trials.xlsx")
    (found,) = read_table(tmp_path / "trials.xlsx", "trials.csv")
    (typed,) = read("date,time,outcome,recovery,policy\n2025-03-04,09:30,ok,0.2505 s,1.5\n")
    assert replace(found, place="line 2") == typed


@pytest.fixture
def give(read, tmp_path):
    """Adds a table, and gives every attempt that then counts, as a later call finds them."""

    def add(text, name="a.csv", policy="v1"):
        ledger, table = Ledger(tmp_path), Given("table", name, tuple(read(text, name)), policy)
        ledger.require_clear(table)
        ledger.add(table)
        return [(attempt.policy, attempt.success) for attempt in Ledger(tmp_path).attempts]

    return add


def test_a_grown_and_corrected_table_counts_each_row_once_under_its_own_policy(give, tmp_path):
    assert give("outcome\nok\nok\nfail\n") == [("v1", True), ("v1", True), ("v1", False)]
    give("Result\nyes\nyes\nno\n", policy="v2")
    assert len(list(tmp_path.iterdir())) == 1
    grown = give("outcome\nok\nfail\nfail\nok\n", policy="v2")
    assert grown == [("v1", True), ("v1", False), ("v1", False), ("v2", True)]


def test_a_copy_counts_once_and_another_day_counts_too(give):
    monday = "date,time,outcome\n2025-03-10,9:00,ok\n2025-03-10,9:10,ok\n2025-03-10,9:20,ok\n"
    give(monday)
    later = monday.replace("9:20,ok", "9:20,fail") + "2025-03-10,9:30,ok\n"
    assert [success for _, success in give(later, "a (1).csv")] == [True, True, False, True]
    assert len(give(later.replace("03-10", "03-11"), "b.csv")) == 8
    assert len(give(later.replace("03-10", "03-12"), "b.csv")) == 8  # its date was wrong
    assert len(give("date,time,outcome\n2025-03-13,14:00,ok\n", "b.csv")) == 9  # used anew


def test_another_table_under_the_same_name_replaces_nothing(give):
    give("outcome\nok\nok\nok\nok\n")
    with pytest.raises(InputError, match="give it another name"):
        give("outcome\nfail\nok\n")


def test_two_calls_at_once_and_a_killed_one_lose_nothing(read, tmp_path):
    tables = [Given("table", n, tuple(read(f"outcome,notes\nok,{n}\n", n))) for n in "aab"]
    for ledger, table in zip([Ledger(tmp_path) for _ in tables], tables, strict=True):
        ledger.add(table)
    (tmp_path / ".attempts-000002-0.json.0.part").write_text('{"format": "realg')
    assert sorted(attempt.notes for attempt in Ledger(tmp_path).attempts) == ["a", "b"]
