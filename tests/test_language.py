"""Choosing a language: what the learner is given, what they are told, and that nothing is lost."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from course_utils import SetupError, cli, language
from course_utils.setup.workspace import chapters_folder, course_files, update_workspace
from tests.working_folders import cells_of, run, save

CHAPTER = "01_attention.ipynb"
STARTER = "my_transformer/attention.py"


@pytest.fixture(autouse=True)
def no_language(monkeypatch):
    monkeypatch.setenv(language.VARIABLE, "")  # so that whatever the command sets is undone


def is_korean(text):
    return len(re.findall("[가-힣]", text)) > 50


def read(path):
    return path.read_text("utf-8")


def update(folder, *arguments):
    """As a new process would."""
    os.environ[language.VARIABLE] = ""
    return cli.main(["update", "--folder", str(folder), *arguments])


def in_korean(*arguments, cwd=None, variable="ko"):
    env = os.environ | {language.VARIABLE: variable, "PYTHONUTF8": "1"}
    command = [sys.executable, *arguments]
    result = subprocess.run(command, env=env, cwd=cwd, capture_output=True, encoding="utf-8")
    return result.stdout + result.stderr


def test_the_same_files_arrive_in_korean_and_the_folder_remembers(tmp_path, capsys):
    assert update(tmp_path, "--language", "ko") == 0
    assert set(course_files(tmp_path)) == set(course_files(chapters_folder()))
    assert not (tmp_path / "ko").exists()
    assert all(is_korean(read(tmp_path / name)) for name in (CHAPTER, STARTER, "figures/gpt.svg"))
    (tmp_path / CHAPTER).unlink()
    capsys.readouterr()
    assert update(tmp_path) == 0
    assert is_korean(read(tmp_path / CHAPTER)) and "작업 폴더" in capsys.readouterr().out


def test_kernels_and_terminals_follow_the_language_of_the_open_folder(tmp_path, monkeypatch):
    def language_of_a_new_kernel():
        ask = "from course_utils.language import current_language; print(current_language())"
        elsewhere = tmp_path  # the notebook need not be in the working folder itself
        answer = subprocess.check_output([sys.executable, "-c", ask], cwd=elsewhere, env=os.environ)
        return answer.decode().strip()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", lambda _: None)
    for arguments in (["--language", "KO"], []):
        cli.main(["--folder", str(tmp_path / "copy"), *arguments])
        assert language_of_a_new_kernel() == "ko"

    for arguments in (["--language", "en"], []):  # typed in JupyterLab's terminal
        command = [sys.executable, "-m", "course_utils.cli", "update", *arguments]
        subprocess.run(command, env=os.environ, check=True)
        assert language_of_a_new_kernel() == "en"


def test_the_variable_alone_is_enough(tmp_path):
    in_korean("-m", "course_utils.cli", "update", "--folder", str(tmp_path))
    assert is_korean(read(tmp_path / CHAPTER))
    check = "from course_utils.projects import check_part; print(check_part('norm'))"
    assert "시작 전" in in_korean("-c", check, cwd=tmp_path)
    assert "시작 전" in in_korean("-c", check, cwd=tmp_path, variable="")  # the folder's own
    assert "not started" in in_korean("-c", check, cwd=tmp_path, variable="en")


def test_switching_there_and_back_loses_no_edit(tmp_path):
    update(tmp_path)
    english = {name: (tmp_path / name).read_bytes() for name in course_files(tmp_path)}
    (tmp_path / STARTER).write_text("# my work\n")
    (tmp_path / "my_transformer/notes.py").write_text("# my notes\n")

    update(tmp_path, "--language", "ko")
    [beside] = tmp_path.glob("my_transformer/attention.revised-*.py")
    assert is_korean(read(beside))
    cells = cells_of(tmp_path / CHAPTER)
    cells[0]["source"] += "\n나의 메모"
    save(tmp_path / CHAPTER, cells)
    run(tmp_path / CHAPTER)

    update(tmp_path, "--language", "en")
    mine, note, *rest = [cell["source"] for cell in cells_of(tmp_path / CHAPTER)]
    title, *expected = [cell["source"] for cell in cells_of(chapters_folder() / CHAPTER)]
    assert mine == cells[0]["source"] and note.endswith(title) and rest == expected
    [beside] = tmp_path.rglob("*.revised-*")
    assert beside.read_bytes() == (chapters_folder() / STARTER).read_bytes()
    assert read(tmp_path / STARTER) == "# my work\n"
    assert read(tmp_path / "my_transformer/notes.py") == "# my notes\n"
    changed = {
        name.as_posix() for name in english if (tmp_path / name).read_bytes() != english[name]
    }
    assert changed == {CHAPTER, STARTER}

    beside.unlink()
    assert update_workspace(tmp_path, chapters_folder()) == []  # it was a choice to delete it


def test_an_unknown_language_is_refused_with_the_list(tmp_path, capsys):
    assert update(tmp_path / "new", "--language", "kr") == 2
    assert "Choose from: en, ko" in capsys.readouterr().err and not (tmp_path / "new").exists()
    os.environ[language.VARIABLE] = "klingon"
    with pytest.raises(SetupError, match="COURSE_LANGUAGE is 'klingon'.*en, ko"):
        language.say("Part")


def test_naming_a_language_mends_a_damaged_choice(tmp_path, capsys):
    (tmp_path / language.REMEMBERED).write_bytes(b"\xff?")
    assert update(tmp_path) == 2 and language.REMEMBERED in capsys.readouterr().err
    assert update(tmp_path, "--language", "en") == update(tmp_path) == 0


def test_a_third_language_needs_only_its_words(tmp_path, monkeypatch):
    catalogues = tmp_path / "locale/fr/LC_MESSAGES"
    catalogues.mkdir(parents=True)
    (catalogues / "messages.po").write_text('msgid "Part"\nmsgstr "Partie"\n')
    for domain in ("starters", "figures", "cells"):
        (catalogues / f"{domain}.po").touch()
    source = tmp_path / "source"
    (source / "fr").mkdir(parents=True)
    shutil.copy(chapters_folder() / CHAPTER, source)
    (source / "fr/01_attention.md").write_text(
        "<!-- cell: title -->\n# Attention, en français", "utf-8"
    )
    monkeypatch.setattr(language, "LOCALES", tmp_path / "locale")
    language.languages.cache_clear()
    try:
        os.environ[language.VARIABLE] = "fr"
        assert language.say("Part") == "Partie"
        update_workspace(tmp_path / "copy", source, "fr")
    finally:
        language.languages.cache_clear()
    [chapter] = (tmp_path / "copy").rglob("01*")
    assert json.loads(read(chapter))["cells"][0]["source"] == ["# Attention, en français"]


def english_sentences(text):
    """Three English words in a row, outside code."""
    return re.findall(r"\b[A-Za-z][a-z]+ [a-z]+ [a-z]+\b", re.sub("`[^`]*`", "", text))


def test_the_commands_speak_korean(tmp_path):
    update(tmp_path, "--language", "ko")
    for command in (["progress"], ["progress", str(tmp_path), "absent"], ["check"]):
        said = in_korean("-m", "course_utils.cli", "--folder", str(tmp_path), *command, variable="")
        assert re.search("[가-힣]", said) and english_sentences(said) == [], said


MISTAKES = """
import sys
from pathlib import Path
from course_utils.exercises import check
from course_utils.checker.catalogue import all_exercises
from course_utils.projects import check_part, load_part
from course_utils.checker.catalogue import PARTS, find_part
from course_utils.checker.sources import final_version

for exercise in all_exercises().values():
    print(*exercise.mistakes, sep="\\n")
for step in [step for name in PARTS for step in find_part(name).steps]:
    print(*step.hints, sep="\\n")
print(check(lambda weights: weights.sum(), "my_entropy"))
for old, new in [("self.weight * ", ""), ("+ self.bias", "+ self.bias.detach()")]:
    Path("norm.py").write_text(final_version("norm").replace(old, new), "utf-8")
    print(check_part("norm", "."))
load_part("blocks", ".")
"""


def test_the_checker_speaks_korean(tmp_path):
    lines = in_korean("-c", MISTAKES, cwd=tmp_path).splitlines()
    assert len(lines) > 900 and "모범 답안" in lines[-1], lines[-5:]
    assert any("`bias`에 대한 기울기" in line for line in lines)
    assert [
        line for line in lines if english_sentences(line) and not re.search("[가-힣]", line)
    ] == []
