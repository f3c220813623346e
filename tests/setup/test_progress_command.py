"""`transformer-course progress`, on folders such as a class would hand in."""

import csv
import io
import os
import re
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from course_utils import cli
from course_utils.checker.sources import SOLUTIONS, final_version, first_version
from course_utils.projects import PartState
from course_utils.projects.checking import steps_through
from course_utils.setup import folder_progress
from course_utils.setup.folder_progress import Marking, Progress, progress_of
from course_utils.setup.progress_tables import class_table, csv_table, learner_table
from course_utils.setup.submissions import own_submission
from course_utils.syllabus import required_parts
from tests.learner_folders import edited, write
from tests.systems import move_home
from tools.paths import NOTEBOOKS, ROOT

pytestmark = pytest.mark.usefixtures("no_own_folder")

STARTERS = NOTEBOOKS / "my_transformer"
REQUIRED = required_parts()
ATTENTION = final_version("attention")

NOISY = """
import os, threading, time
print("a,b,c")
os.write(1, b"straight to stdout\\n")
open("written_by_the_learner.txt", "w").close()
threading.Thread(target=time.sleep, args=[3600]).start()
"""


def working_folder(folder, **files):
    shutil.copytree(STARTERS, folder / "my_transformer")
    write(folder / "my_transformer", **files)
    return folder


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


@pytest.fixture(scope="module")
def classroom(tmp_path_factory):
    """The folder, the bytes of its CSV, and the rows by name. The console's encoding is ASCII."""
    room = tmp_path_factory.mktemp("class")
    crashes = "import os\nos._exit(0)"
    write(room / "exits", attention=ATTENTION, norm=crashes, decoding=final_version("decoding"))
    write(room / "exits", multi_head="", blocks="")
    working_folder(room / "김민지", attention=first_version("attention"))
    working_folder(
        room / "=1+1",
        attention=ATTENTION + NOISY,
        norm="while True:\n    print('again')",
        positions="import sys\nsys.stdin.readline()\ninput()",
        training="def pad(:",
        decoding="raise SystemExit",
    )
    write(room / "only the package", attention=edited(ATTENTION, {"math.sqrt": "float"}))
    (room / "empty").mkdir()
    names = ["exits", "김민지", "=1+1", "only the package", "empty", "absent"]
    result = subprocess.run(
        [sys.executable, "-m", "course_utils.cli", "progress", *names, "--csv"],
        cwd=room,
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    )
    rows = rows_of(result.stdout.decode("utf-8"))
    assert len(rows) == len(names)
    return room, result.stdout, dict(zip(names, rows))


def test_the_next_step_follows_the_chapters_and_not_the_files(classroom):
    row = classroom[2]["김민지"]
    assert [row[part] for part in REQUIRED] == ["started"] + ["not started"] * (len(REQUIRED) - 1)
    assert row["next step"] == "multi_head: split_heads (chapter 03)"


def test_a_crash_costs_only_its_own_part_and_the_marks_say_so(classroom):
    row = classroom[2]["exits"]
    statuses = [row[part] for part in REQUIRED[:4]]
    assert statuses == ["passed", "not started", "stopped", "not started"]
    assert row["steps not checked"] == "1" and row["norm: LayerNorm"] == ""
    assert row["decoding"] == "passed"
    assert row["problem"] == "Python ended with exit code 0 while norm.py was being checked."
    assert row["parts passed"] == "2" and row["next step"] == ""


def test_loops_printing_input_and_syntax_errors_cost_only_their_own_part(classroom):
    room, output, rows = classroom
    row = rows["=1+1"]
    failed = [part for part in REQUIRED if row[part] == "failed"]
    assert failed == ["norm", "positions", "training", "decoding"]
    assert row["attention"] == "passed" and row["problem"] == ""
    assert b"straight" not in output and not list(room.rglob("written_by_the_learner.txt"))


def test_a_folder_may_be_the_package_itself_under_any_name(classroom):
    row = classroom[2]["only the package"]
    assert (row["attention"], row["norm"]) == ("failed", "missing")


def test_each_step_that_passes_earns_a_mark_also_in_a_part_that_fails(classroom):
    row = classroom[2]["only the package"]
    assert (row["attention: attention_scores"], row["attention: softmax"]) == ("0", "1")
    steps = steps_through(None)
    marks = [int(row[f"{part}: {step}"]) for part in REQUIRED for step in steps[part]]
    assert (int(row["marks"]), int(row["out of"])) == (sum(marks), len(marks))
    assert 0 < sum(marks) < len(steps["attention"])
    assert classroom[2]["absent"]["marks"] == ""


def test_through_a_chapter_only_the_steps_so_far_are_due_and_run(tmp_path, capsys):
    later = f"open({str(tmp_path / 'ran')!r}, 'w')"
    folder = write(tmp_path / "me", attention=first_version("attention"), norm=later)
    download = shutil.make_archive(str(folder), "zip", folder)
    assert cli.main(["progress", download, "--through", "2"]) == 0
    said = capsys.readouterr().out
    n_due = len(steps_through("02")["attention"])
    assert 0 < n_due < len(steps_through("07")["attention"])
    assert f"Marks: {n_due} of {n_due}." in said and "Every step through chapter 02 passes." in said
    assert "norm" not in said.replace(download, "") and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "chapter, words", [("99", "The chapters are: 00, 01, 01b"), ("", "no chapter")]
)
def test_a_chapter_with_nothing_to_mark_is_refused(chapter, words, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["progress", f"--through={chapter}"])
    assert words in capsys.readouterr().err


def test_from_a_chapter_an_earlier_weeks_fault_costs_no_mark(tmp_path, capsys):
    folder = write(tmp_path / "me", attention="def broken(", norm=final_version("norm"))
    assert cli.main(["progress", str(folder), "--from", "4", "--through", "4", "--csv"]) == 0
    [row] = rows_of(capsys.readouterr().out)
    assert row["marks"] == row["out of"] == str(len(steps_through("04")["norm"]))
    assert "attention" not in row and "why" not in row


@pytest.mark.parametrize(
    "start, through", [("07", "03"), ("12", "12"), ("03r", "03r"), ("00", "01b")]
)
def test_chapters_with_no_mark_between_them_are_refused(start, through, capsys):
    assert cli.main(["progress", "--from", start, "--through", through]) == 2
    assert "no step to mark" in capsys.readouterr().err


def test_why_names_a_file_that_was_renamed(tmp_path, capsys):
    write(tmp_path / "kim", **{"attention (1)": ATTENTION, "multi_head": ""})
    assert cli.main(["progress", str(tmp_path / "kim"), "--through", "02", "--why", "--csv"]) == 0
    [row] = rows_of(capsys.readouterr().out)
    assert row["why"].endswith("Your folder has no file attention.py")


def test_why_gives_each_reason_once_and_as_plain_text(tmp_path, capsys):
    write(tmp_path / "kim", attention="raise ValueError('\\x1b[2J wrong')")
    write(tmp_path / "lee", attention=first_version("attention"))
    command = ["progress", str(tmp_path), "--through", "02", "--why"]
    assert cli.main(command) == 0
    reasons = capsys.readouterr().out.partition("?: not checked.")[2]
    assert "attention: " + ", ".join(steps_through("02")["attention"]) in reasons
    assert reasons.count("ValueError: \\x1b[2J wrong") == 1 and "\x1b" not in reasons
    assert str(tmp_path / "kim") in reasons and str(tmp_path / "lee") not in reasons

    assert cli.main([*command, "--csv"]) == 0
    kim, lee = rows_of(capsys.readouterr().out)
    assert "ValueError" in kim["why"] and lee["why"] == ""


def test_the_semesters_plan_marks_every_step_once():
    page = (ROOT / "docs" / "teaching.md").read_text("utf-8")
    weeks = re.findall(r"`(?:--from (\w+) )?--through (\w+)` \| (\d+) \|", page)
    marked = []
    for start, through, marks in weeks:
        due = Progress(Path(), True, through=through, start=start).due
        steps = [(part, step) for part in due for step in due[part]]
        assert len(steps) == int(marks), through
        marked += steps
    assert len(marked) == len(set(marked)) == Progress(Path(), True).most_marks


def test_after_ctrl_c_no_process_is_started(tmp_path):
    marking = Marking(600)
    marking.stop.set()
    assert not progress_of(own_submission(write(tmp_path, attention=ATTENTION)), marking).states


def test_a_folder_with_nothing_to_check_keeps_its_row(classroom):
    rows = classroom[2]
    assert "no my_transformer folder" in rows["empty"]["problem"]
    assert rows["absent"]["problem"] == "There is no such folder."
    assert {rows["absent"][part] for part in REQUIRED} == {"not checked"}


def test_the_csv_is_utf_8_with_the_mark_that_excel_needs(classroom):
    _, output, rows = classroom
    assert output.startswith(b"\xef\xbb\xbffolder,")
    assert rows["김민지"]["folder"] == "김민지" and rows["=1+1"]["folder"] == "'=1+1"


def test_code_that_blocks_is_ended_at_the_time_limit(tmp_path, monkeypatch):
    """The time is made to run out once the learner's code waits, on a machine of any speed."""
    waiting = tmp_path / "waiting"
    blocks = f"import time\nopen({str(waiting)!r}, 'w').close()\ntime.sleep(3600)"
    folder = working_folder(tmp_path / "slow", attention=ATTENTION, multi_head=blocks)
    communicate = subprocess.Popen.communicate
    limits = []

    def until_it_waits(process, input=None, timeout=None):
        limits.append(timeout)
        while True:
            try:
                return communicate(process, timeout=0.1)
            except subprocess.TimeoutExpired:
                if waiting.exists():
                    raise

    monkeypatch.setattr(subprocess.Popen, "communicate", until_it_waits)
    progress = progress_of(own_submission(folder), Marking(45))
    assert limits[0] == 45
    assert progress.states["attention"].status == "passed" and progress.stopped_in == ["multi_head"]
    assert progress.problem.startswith("The limit of 45 seconds was reached while multi_head.py")


def test_an_error_that_gets_past_the_checker_is_quoted(tmp_path):
    folder = write(tmp_path, attention="raise KeyboardInterrupt('my own')")
    progress = progress_of(own_submission(folder), Marking(600, through="02"))
    assert progress.problem.endswith("attention.py: KeyboardInterrupt: my own")


def test_with_no_folder_it_shows_the_learners_own_copy(tmp_path, monkeypatch, capsys):
    move_home(tmp_path, monkeypatch)
    monkeypatch.delenv("COURSE_FOLDER")
    assert cli.main(["progress"]) == 1
    assert "my-transformer-course: There is no such folder." in capsys.readouterr().out
    assert not list(tmp_path.iterdir())

    working_folder(tmp_path / "my-transformer-course")
    assert cli.main(["progress"]) == 0
    said = capsys.readouterr().out
    assert said.count("not started") == len(REQUIRED)
    assert "Next step: write attention_scores in attention.py. Chapter 02 teaches it." in said


@pytest.mark.thorough
def test_a_finished_package_passes_within_the_default_limit(capsys):
    assert cli.main(["progress", str(SOLUTIONS)]) == 0
    assert "Every part passes." in capsys.readouterr().out


def test_the_folder_option_and_the_time_limit_are_used(monkeypatch):
    calls = []

    def record(submission, marking):
        calls.append((submission.name, marking.seconds))
        return Progress(submission.name, found=False)

    monkeypatch.setattr(folder_progress, "progress_of", record)
    cli.main(["--folder", "elsewhere", "progress", "--time-limit", "30"])
    assert calls == [(Path("elsewhere"), 30)]


@pytest.mark.parametrize("limit", ["0", "-5", "nan", "inf", "soon"])
def test_an_impossible_time_limit_is_refused(limit, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["progress", f"--time-limit={limit}"])
    assert "is not a time limit" in capsys.readouterr().err


def test_the_help_says_that_code_is_run_and_for_how_long(capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main(["progress", "--help"])
    said = " ".join(capsys.readouterr().out.split())
    assert "runs the code in those folders and zips" in said and "(default: 120)" in said


@pytest.mark.parametrize(
    "name, cell",
    [
        *[(name, f"'{name}") for name in ["=A1", "+82", "-kim", "@lee", " =A1", "＝A1"]],
        *[(name, f"'{name}") for name in ["007", "2026-01", "1e5", "3.10"]],
        *[(name, name) for name in ["kim-lee", "2026_kim", 'a,"b"', "a;=A1"]],
        (unicodedata.normalize("NFD", "김민지"), "김민지"),
        ("\t=A1", "\\t=A1"),
        ("two\nlines", "two\\nlines"),
        ("caf\udce9", "caf\\udce9"),
    ],
)
def test_a_name_stays_text_in_a_spreadsheet(name, cell):
    text = csv_table([Progress(Path(name), found=False)])
    assert [row["folder"] for row in rows_of(text)] == [cell]
    assert text.splitlines()[1].startswith('"')


def with_attention(name, status, steps, next_step):
    states = {part: PartState(part, "passed", {"a": "passed"}, None, None) for part in REQUIRED}
    states["attention"] = PartState("attention", status, steps, next_step, next_step and "02")
    return Progress(Path(name), True, states)


@pytest.mark.parametrize(
    "status, step_status, words",
    [
        ("started", "not started", "write softmax in attention.py"),
        ("failed", "failed", 'check_part("attention", step="softmax")'),
        ("missing", "not started", "puts back the missing file attention.py"),
    ],
)
def test_the_learner_is_told_what_to_do_next(status, step_status, words):
    assert words in learner_table(with_attention("me", status, {"softmax": step_status}, "softmax"))


def finished_with_autograd(status):
    progress = with_attention("me", "passed", {"a": "passed"}, None)
    next_step = None if status == "passed" else "Value"
    steps = {"Value": status if status in ("passed", "failed") else "not started"}
    progress.states["autograd"] = PartState("autograd", status, steps, next_step, "01b")
    return progress


@pytest.mark.parametrize("status", ["not started", "missing", "started", "failed", "passed"])
def test_an_optional_part_is_shown_once_begun_and_is_never_due(status):
    progress = finished_with_autograd(status)
    for table in (learner_table(progress), class_table([progress, progress])):
        assert ("autograd (optional)" in table) == (status not in ("not started", "missing"))
        assert "Value" not in table
    is_half_done = status in ("started", "failed")
    last_line = "Every required part passes." if is_half_done else "Every part passes."
    assert learner_table(progress).endswith(last_line)
    [row] = rows_of(csv_table([progress]))
    assert row["autograd (optional)"] == status
    assert row["parts passed"] == str(len(REQUIRED)) and row["next step"] == ""


def test_a_crash_in_an_optional_part_hides_neither_a_required_part_nor_the_next_step(tmp_path):
    folder = working_folder(tmp_path, autograd="import os\nos._exit(3)")
    progress = progress_of(own_submission(folder), Marking(120, through="03"))
    assert progress.stopped_in == ["autograd"] and progress.n_steps_not_checked == 0
    assert "exit code 3 while autograd.py" in learner_table(progress)
    assert "Next step: write attention_scores" in learner_table(progress)
    assert rows_of(csv_table([progress]))[0]["next step"].startswith("attention:")


def test_the_class_table_has_straight_columns_and_lists_the_problems():
    lines = class_table(
        [
            with_attention("김민지", "started", {"a": "passed", "b": "not started"}, "b"),
            with_attention("lee", "passed", {"a": "passed"}, None),
            Progress(Path("park"), True, {}, ["attention"], "It crashed."),
        ]
    ).splitlines()
    assert lines[0].startswith("Folder  Marks") and lines[1].startswith(
        f"김민지  {len(REQUIRED)} of "
    )
    column = lines[0].index("attention")
    assert lines[1][column - 3 :].startswith("1/2 ")  # three syllables take six columns
    assert lines[2][column:].startswith("pass ") and lines[3][column:].startswith("STOP       ?")
    assert "not checked)" in lines[3][:column]
    assert lines[1].endswith("attention: b (chapter 02)") and lines[-1] == "park: It crashed."
