"""`transformer-course package`, and the commands of the project that it writes."""

import io
import os
import shutil
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from course_utils import cli
from course_utils.checker.catalogue import CHALLENGES, PARTS
from course_utils.checker.sources import final_version
from course_utils.projects import packaging, write_package
from course_utils.solutions import commands
from course_utils.solutions.assistant_files import keep_system_message
from tests.learner_folders import edited, write
from tools.paths import ROOT
from tools.starters import FOLDER as STARTERS

OTHER_PARTS = ROOT / "tests" / "other_parts"
OWN_NORM = "from .extra.note import NOTE\n" + final_version("norm")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def learner(tmp_path_factory):
    """One part passes, one is wrong, one is missing, and the folder is from before chapter 21."""
    folder = tmp_path_factory.mktemp("작업 폴더") / "my_transformer"
    shutil.copytree(STARTERS, folder, ignore=shutil.ignore_patterns("__pycache__"))
    wrong = edited(final_version("positions"), {".sin(": ".cos("})
    write(folder, norm=OWN_NORM, positions=wrong, draft="def (", trial="import course_utils")
    write(folder / "extra", note="import yaml\nNOTE = 1\n")
    write(folder / ".ipynb_checkpoints", norm="")
    (folder / ".env").write_text("TOKEN=secret")
    for name in ("runs", "commands"):
        (folder / f"{name}.py").unlink()
    return folder


@pytest.fixture(scope="module")
def project(learner, tmp_path_factory):
    before = contents(learner)
    destination = tmp_path_factory.mktemp("projects") / "나의 모델"
    whose_code = write_package(destination, learner)
    assert contents(learner) == before
    assert whose_code.yours == ("norm",)
    return destination


def test_the_project_has_the_learners_code_and_says_what_is_not_theirs(project):
    package = project / "my_transformer"
    assert (package / "norm.py").read_text("utf-8") == OWN_NORM
    assert (package / "extra" / "note.py").is_file()
    assert not list(package.glob(".*"))
    readme = (project / "README.md").read_text("utf-8")
    for name in set(PARTS) - {"norm", *CHALLENGES}:
        assert (package / f"{name}.py").read_text("utf-8") == final_version(name)
        assert f"| `{name}.py` | the course's solution" in readme
    assert "| `norm.py` | written by me |" in readme
    assert not list(package.glob("challenge_*")) and "challenge_" not in readme
    assert "(its step sinusoidal_positions fails)" in readme
    assert (project / "LICENSE").read_text("utf-8") == (ROOT / "LICENSE").read_text("utf-8")


def test_it_requires_what_its_code_imports_and_never_the_course(project):
    def requirements(folder):
        stored = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))
        return set(stored["project"]["dependencies"])

    assert requirements(project) - requirements(ROOT) == {"PyYAML", "filelock"}


def lend(name, site_packages, lent):
    """Link an installed library, and all that it requires, into another environment."""
    library = distribution(name)
    if library.name in lent:
        return
    lent.add(library.name)
    for top in {Path(file).parts[0] for file in library.files} - {"..", "__pycache__"}:
        if not (site_packages / top).exists():
            (site_packages / top).symlink_to(library.locate_file(top))
    for requirement in map(Requirement, library.requires or []):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            lend(requirement.name, site_packages, lent)


@pytest.mark.skipif(os.name == "nt", reason="it needs symbolic links")
def test_pip_installs_it_where_there_is_no_course_and_its_tests_pass(project, tmp_path):
    venv.create(tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    [site_packages] = (tmp_path / "env").glob("lib/*/site-packages")
    stored = tomllib.loads((project / "pyproject.toml").read_text("utf-8"))
    lent = set()
    for requirement in [*stored["project"]["dependencies"], "pip", "hatchling", "pytest"]:
        lend(Requirement(requirement).name, site_packages, lent)

    copy = shutil.copytree(project, tmp_path / project.name)
    offline = ["--no-index", "--no-build-isolation", "--no-deps"]
    run(python, "-m", "pip", "install", *offline, copy, cwd=tmp_path)
    shutil.rmtree(copy / "my_transformer")
    find = "import importlib.util; print(importlib.util.find_spec('course_utils'))"
    assert run(python, "-c", find, cwd=tmp_path) == "None\n"
    assert " passed" in run(python, "-m", "pytest", "-q", cwd=copy)
    assert "chat" in run(python.with_name("my-transformer"), "--help", cwd=tmp_path)


def test_its_tests_and_commands_also_work_with_parts_that_are_written_differently(
    project, tmp_path
):
    copy = shutil.copytree(project, tmp_path / "copy")
    shutil.copytree(OTHER_PARTS, copy / "my_transformer", dirs_exist_ok=True)
    assert " passed" in run(sys.executable, "-m", "pytest", "-q", cwd=copy)


def test_the_command_takes_a_working_folder(learner, tmp_path, capsys):
    assert cli.main(["package", str(tmp_path), "--folder", str(learner.parent)]) == 0
    printed = capsys.readouterr().out
    assert "Your code runs for norm." in printed and "pip install" in printed
    assert (tmp_path / "pyproject.toml").is_file()


def test_nothing_is_overwritten(learner, project, tmp_path, capsys):
    before = contents(project) | contents(learner)
    for destination, folder, cause in [
        (project, learner, "already exists"),
        (project / "README.md", learner, "already exists"),
        (learner / "inside", learner, "inside the package"),
        (tmp_path / "new", tmp_path / "absent", "has no part"),
    ]:
        assert cli.main(["package", str(destination), "--folder", str(folder)]) == 1
        assert cause in capsys.readouterr().err
    assert contents(project) | contents(learner) == before
    assert not list(tmp_path.iterdir())


def test_an_interruption_leaves_no_project(learner, tmp_path, monkeypatch):
    def stop(package):
        raise KeyboardInterrupt

    monkeypatch.setattr(packaging, "_requirements", stop)
    assert cli.main(["package", str(tmp_path / "new"), "--folder", str(learner)]) == 130
    assert not list(tmp_path.iterdir())


def test_a_folder_around_a_model_names_the_one_inside(tiny_llama):
    with pytest.raises(SystemExit) as error:
        commands.main(["chat", str(tiny_llama.parent), "Hi"])
    assert str(error.value).endswith(str(tiny_llama))


def test_a_command_names_a_part_that_is_not_written(tiny_llama, tmp_path):
    shutil.copytree(STARTERS, tmp_path / "my_transformer")
    with pytest.raises(AssertionError, match="load_tokenizer in bpe.py is not written yet"):
        run(sys.executable, "-m", "my_transformer", "chat", tiny_llama, "Hi", cwd=tmp_path)


@pytest.fixture
def tiny_llama(project, tmp_path, monkeypatch):
    """The model of the project's own tests, which always answers with the letter a."""
    monkeypatch.setitem(sys.modules, "my_transformer", sys.modules["course_utils.solutions"])
    monkeypatch.setitem(sys.modules, "my_transformer.commands", commands)
    names = {}
    exec((project / "tests" / "test_commands.py").read_text("utf-8"), names)
    folder = tmp_path / "model"
    folder.mkdir()
    names["write_tiny_llama"](folder)
    (folder / "tokenizer_config.json").write_text("{}")
    return folder


def test_a_chat_remembers_its_turns_and_its_system_message(tiny_llama, monkeypatch, capsys):
    keep_system_message(tiny_llama, "Be brief.")
    read = []
    chat_ids = commands.lora.chat_ids

    def watched(tokenizer, messages):
        read.append([message["content"] for message in messages])
        return chat_ids(tokenizer, messages)

    monkeypatch.setattr(commands.lora, "chat_ids", watched)
    monkeypatch.setattr(sys, "stdin", io.StringIO("Hi\n\n\u1100\u1161\n/exit\nHi\n"))
    commands.main(["chat", str(tiny_llama), "--tokens", "2"])
    assert read[-1] == ["Be brief.", "Hi", "aa", "가"]
    printed = capsys.readouterr()
    assert printed.out == "aa\naa\n" and "cut off by --tokens 2" in printed.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chat", "Hi " * 200], "limit of 256"),
        (["chat", "Hi", "--tokens", "0"], "at least 1"),
        (["chat", "Hi", "--temperature", "nan"], "--temperature"),
        (["write"], "checkpoint"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause, tiny_llama):
    with pytest.raises(SystemExit, match=cause):
        commands.main([arguments[0], str(tiny_llama), *arguments[1:]])
