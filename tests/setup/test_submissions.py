"""Finding each learner's package in the folders and zips that a class hands in."""

import io
import stat
import unicodedata
import zipfile
from pathlib import Path

import pytest

from course_utils.setup import zip_files
from course_utils.setup.submissions import own_submission, submissions_in
from course_utils.setup.zip_files import Unpacker

WINDOWS, UNIX = 0, 3
NO_PACKAGE = (
    "It has no my_transformer folder with a part in it, and no zip of one. Hand in that folder "
    "as a .zip file, and keep the names of its files, such as attention.py."
)


class OlderName(zipfile.ZipInfo):
    """A name in a system's own encoding, without the flag for UTF-8."""

    def _encodeFilenameFlags(self):
        encoding = "cp949" if self.create_system == WINDOWS else "utf-8"
        return self.filename.encode(encoding), self.flag_bits & ~zip_files.HAS_UTF_8_NAME


def zipped(files, system=None):
    """`files` has each name's contents."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            if system is not None:
                name, path = OlderName(), name
                name.filename, name.create_system = path, system
            archive.writestr(name, contents)
    return buffer.getvalue()


@pytest.fixture
def found_in(tmp_path, monkeypatch):
    """For each row's name, the text of its attention.py, or else its problem."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scratch").mkdir()

    def find(contents):
        Path("class.zip").write_bytes(contents)
        found = submissions_in(Path("class.zip"), Unpacker(tmp_path / "scratch"))
        return {
            unicodedata.normalize("NFC", each.name.as_posix()).removeprefix("class.zip/"): (
                (each.package / "attention.py").read_text() if each.package else each.problem
            )
            for each in found
        }

    return find


def test_a_platform_that_gives_each_learner_a_folder(found_in):
    download = {
        "김민지_1_file/homework.zip": zipped({"숙제/my_transformer/attention.py": "kim"}, WINDOWS),
        "김민지_1_file/report.pdf": "",
        "lee_2_file/attention.py": "lee",
        "park_3_file/02_scaling.ipynb": "",
        "choi_4_file/my_transformer/my_transformer/attention.py": "choi",
        "grades.csv": "",
    }
    assert found_in(zipped(download)) == {
        "김민지_1_file/homework.zip": "kim",
        "lee_2_file": "lee",
        "park_3_file": NO_PACKAGE,
        "choi_4_file": "choi",
    }


def test_a_platform_that_gives_each_learner_a_file(found_in):
    from_a_mac = {
        "my_transformer/attention.py": "kim",
        "my_transformer/.ipynb_checkpoints/attention.py": "",
        "__MACOSX/my_transformer/attention.py": "",
    }
    download = {
        "week 3/kim.zip": zipped(from_a_mac),
        "week 3/kim_receipt.txt": "",
        "week 3/lee.ZIP": zipped({"work\\my_transformer\\attention.py": "lee"}, WINDOWS),
        "week 3/park.rar": "",
        "week 3/choi.zip": b"not a zip",
    }
    assert found_in(zipped(download)) == {
        "week 3/kim.zip": "kim",
        "week 3/lee.ZIP": "lee",
        "week 3/park.rar": NO_PACKAGE,
        "week 3/choi.zip": "The zip cannot be unpacked (File is not a zip file).",
    }


@pytest.mark.parametrize("system, form", [(None, "NFC"), (WINDOWS, "NFC"), (UNIX, "NFD")])
def test_korean_names_are_read_from_every_system(found_in, system, form):
    names = {"김민지": "kim", "똠방각하": "other"}  # the second is not in the older EUC-KR
    files = {unicodedata.normalize(form, f"{n}/attention.py"): text for n, text in names.items()}
    assert found_in(zipped(files, system)) == names


def test_one_learners_working_folder_is_one_row(found_in):
    files = {
        "my_transformer/attention.py": "now",
        "earlier-versions/attention.py": "before",
        "my_transformer.zip": zipped({"my_transformer/attention.py": "last week"}),
        "01_attention.ipynb": "",
        "figures/a.svg": "",
    }
    assert found_in(zipped(files)) == {"class.zip": "now"}
    assert found_in(zipped({"code/attention.py": "a", "report.pdf": ""})) == {"code": "a"}


def test_the_second_of_two_learners_keeps_a_row_without_a_package(found_in):
    files = {"kim/attention.py": "kim", "lee/report.pdf": ""}
    assert found_in(zipped(files)) == {"kim": "kim", "lee": NO_PACKAGE}


def test_two_packages_of_one_learner_are_both_shown(found_in):
    files = {"kim/old/attention.py": "old", "kim/new/attention.py": "new", "lee/attention.py": "b"}
    assert found_in(zipped(files)) == {"kim/new": "new", "kim/old": "old", "lee": "b"}


@pytest.mark.parametrize(
    "path, row",
    [("attention.py", "class.zip"), ("my_transformer/attention.py", "my_transformer")],
    ids=["loose files", "a folder with no owner"],
)
def test_one_package_never_hides_the_class_beside_it(found_in, path, row):
    files = {
        path: "unknown",
        path.replace("attention", "__init__"): "",
        "kim.zip": zipped({"my_transformer/attention.py": "kim"}),
        "lee/attention.py": "lee",
        "park.hwp": "",
    }
    expected = {row: "unknown", "kim.zip": "kim", "lee": "lee", "park.hwp": NO_PACKAGE}
    assert found_in(zipped(files)) == expected


def test_a_stray_file_never_hides_the_learners_finished_zip(found_in):
    files = {
        "kim/attention.py": "stray",
        "kim/work.zip": zipped({"my_transformer/attention.py": "finished"}),
        "lee/my_transformer/attention.py": "lee",
        "lee/my_transformer/layers/attention.py": "in a sub-package",
        "lee/earlier-versions/attention.py": "before",
        "lee/report.pdf": "",
    }
    assert found_in(zipped(files)) == {"kim": "stray", "kim/work.zip": "finished", "lee": "lee"}


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    "name", ["../out.py", "a/../../out.py", "..\\out.py", "/out.py", "C:/out.py", link("norm.py")]
)
def test_a_zip_that_points_outside_is_refused_before_anything_is_written(found_in, tmp_path, name):
    [problem] = found_in(zipped({"attention.py": "", name: "../../elsewhere"})).values()
    assert problem.startswith("The zip points outside its folder, in ")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["class.zip", "scratch"]


def test_a_zip_that_is_too_large_costs_only_its_own_learner(found_in, monkeypatch):
    monkeypatch.setattr(zip_files, "LARGEST_ZIP", 1_000_000)
    download = {
        "kim.zip": zipped({"attention.py": "", "weights": bytes(2_500_000)}),
        "lee.zip": zipped({f"empty/{number}": "" for number in range(200)}),
        "park.zip": zipped({"attention.py": "park", ".git/objects": bytes(2_500_000)}),
    }
    found = found_in(zipped(download))
    assert "it unpacks to 3 MB, and the limit is 1 MB" in found["kim.zip"]
    assert "too large" in found["lee.zip"] and found["park.zip"] == "park"


def test_the_zips_of_one_command_share_a_limit(found_in, monkeypatch):
    monkeypatch.setattr(zip_files, "LARGEST_TOTAL", 1_000_000)
    each = zipped({"attention.py": "mine", "data": bytes(600_000)})
    found = found_in(zipped({"a.zip": each, "b.zip": each}))
    assert found["a.zip"] == "mine" and "Mark fewer at a time" in found["b.zip"]


def test_zips_in_zips_are_followed_only_so_far(found_in):
    contents = zipped({"attention.py": ""})
    for _ in range(12):
        contents = zipped({"again.zip": contents})
    assert found_in(contents) == {"class.zip": NO_PACKAGE}


def test_a_damaged_or_ambiguous_zip_is_named(found_in):
    whole = zipped({"attention.py": "x = 1\n" * 100, "attention.pz": "y"})
    assert "cannot be unpacked" in found_in(whole[:-30])["class.zip"]
    assert "cannot be unpacked" in found_in(whole[:44] + b"\xff" * 4 + whole[48:])["class.zip"]
    twice = whole.replace(b"attention.pz", b"attention.py")
    assert found_in(twice) == {"class.zip": "The zip has attention.py twice."}
    locked = bytearray(whole)
    locked[whole.index(b"PK\x01\x02") + 8] |= 1
    assert found_in(bytes(locked)) == {"class.zip": "The zip has a password."}


def test_the_learners_own_folder_is_never_searched_for_code_to_run(tmp_path):
    (tmp_path / "another project").mkdir()
    (tmp_path / "another project" / "training.py").touch()
    assert own_submission(tmp_path).package is None
