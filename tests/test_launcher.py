import json
import os
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel
from jupyterlab.labapp import LabApp

from course_utils import SetupError, cli, workspace
from course_utils.models import BERT_TINY, GPT2_SMALL, hub
from course_utils.setup import diagnosis, launcher, threads
from course_utils.workspace import update_workspace
from tools.paths import NOTEBOOKS, ROOT


@pytest.fixture
def folders(tmp_path):
    source, mine = tmp_path / "source", tmp_path / "내 강의 copy"
    source.mkdir()
    for name in "ab":
        (source / f"{name}.ipynb").write_text("first")
    update_workspace(mine, source)
    (mine / "a.ipynb").write_text("my edits")
    return source, mine


def contents(folder):
    return [path.read_text() for path in sorted(folder.glob("*.ipynb"))]


def revise(source, text="second"):
    for path in source.iterdir():
        path.write_text(text)


def test_running_again_changes_nothing_and_restores_what_is_missing(folders):
    source, mine = folders
    (mine / "b.ipynb").unlink()
    assert update_workspace(mine, source) == [] and contents(mine) == ["my edits", "first"]


def test_a_revision_arrives_beside_an_edited_chapter_once(folders):
    source, mine = folders
    revise(source)
    [beside] = update_workspace(mine, source)
    assert contents(mine) == ["my edits", "second", "second"]
    beside.write_text("more edits")
    (mine / workspace.RECORD).write_bytes(b"\xff lost")
    update_workspace(mine, source)
    assert update_workspace(mine, source) == []
    assert contents(mine) == ["my edits", "more edits", "second"]


@pytest.mark.parametrize("writes_before_the_kill", [0, 1, 2])
def test_being_killed_at_any_write_loses_nothing(folders, writes_before_the_kill):
    source, mine = folders
    revise(source)
    script = f"""
import itertools, os, pathlib, sys
from course_utils.workspace import update_workspace
count = itertools.count()
os.fsync = lambda fd: next(count) == {writes_before_the_kill} and os._exit(9)
update_workspace(*map(pathlib.Path, sys.argv[1:]))
"""
    assert subprocess.run([sys.executable, "-c", script, mine, source]).returncode == 9
    update_workspace(mine, source)
    assert contents(mine) == ["my edits", "second", "second"]


def test_a_folder_that_cannot_be_written_is_explained(tmp_path, capsys):
    (tmp_path / "file").write_text("")
    assert cli.main(["--folder", str(tmp_path / "file" / "course")]) == 1
    assert "Cannot write the chapters" in capsys.readouterr().err


@pytest.fixture
def launches(tmp_path, monkeypatch):
    """JupyterLab's options at each launch. It is not started, and the home folder is a new one."""
    calls = []
    monkeypatch.setattr(LabApp, "launch_instance", calls.append)
    monkeypatch.setattr(os, "environ", {**os.environ, "HOME": str(tmp_path / "home")})
    monkeypatch.chdir(tmp_path)
    return calls


@pytest.mark.parametrize("port", ["99999", "65536", "-1", "80.5", "eighty", ""])
def test_an_impossible_port_is_refused_before_anything_is_written(port, launches, tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main([f"--port={port}"])
    assert f"{port!r} is not a port" in capsys.readouterr().err
    assert not launches and not list(tmp_path.iterdir())


@pytest.mark.parametrize("port", ["0", "8890", "65535"])
def test_the_options_reach_jupyterlab(port, launches):
    assert cli.main(["--port", port, "--no-browser"]) == 0
    assert {f"--port={port}", "--no-browser", "--ip=127.0.0.1"} <= set(launches[0])


def test_an_empty_folder_name_does_not_fill_the_current_folder(launches, tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["--folder", ""])
    assert "The name is empty" in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_the_home_of_an_unknown_user_is_explained(launches, capsys):
    assert cli.main(["--folder", "~no-such-learner/course"]) == 1
    assert "Cannot write the chapters to ~no-such-learner" in capsys.readouterr().err


def test_a_tilde_is_the_home_folder(launches, tmp_path):
    cli.main(["--folder=~/first"])
    update_workspace(Path("~/second"), Path("~/first"))
    assert (tmp_path / "home" / "second" / "00_start_here.ipynb").is_file()
    assert not list(tmp_path.rglob("~"))


def test_kernels_find_caches_that_were_named_by_relative_paths(launches, tmp_path):
    os.environ.update(COURSE_DATA_DIR="data", HF_HUB_CACHE="~/models")
    cli.main([])
    assert os.environ["COURSE_DATA_DIR"] == str(tmp_path / "data")
    assert os.environ["HF_HUB_CACHE"] == str(tmp_path / "home" / "models")


def test_the_launcher_gives_its_kernels_the_short_wait(launches):
    for variable in threads.WAIT_VARIABLES:
        os.environ.pop(variable, None)
    cli.main([])
    assert os.environ["OMP_WAIT_POLICY"] == "PASSIVE" and os.environ["GOMP_SPINCOUNT"] == "1000"


@pytest.mark.parametrize(
    "arguments, place",
    [
        (["update"], "home/my-transformer-course"),
        (["update", "--folder", "내 강의"], "내 강의"),
        (["--folder", "내 강의", "update"], "내 강의"),
        (["--folder", "first", "update", "--folder", "~/last"], "home/last"),
    ],
)
def test_update_delivers_the_course_and_starts_nothing(
    arguments, place, launches, tmp_path, capsys
):
    assert cli.main(arguments) == 0 and not launches
    assert [record.parent for record in tmp_path.rglob(workspace.RECORD)] == [tmp_path / place]
    delivered = list(workspace.course_files(tmp_path / place))
    assert delivered == list(workspace.course_files(NOTEBOOKS))
    said = capsys.readouterr().out
    assert str(tmp_path / place) in said and sys.executable in said


@pytest.mark.parametrize("command", [[], ["update"]])
def test_update_and_the_launcher_keep_edits_alike(command, folders, launches, monkeypatch, capsys):
    source, mine = folders
    revise(source)
    monkeypatch.setattr(launcher, "chapters_folder", lambda: source)
    assert cli.main([*command, "--folder", str(mine)]) == 0
    assert contents(mine) == ["my edits", "second", "second"]
    [beside] = mine.glob("a.revised-*")
    assert capsys.readouterr().out.splitlines()[:2] == [
        f"Your edits are kept. The revised version is beside them: {beside.name}",
        f"Your copy of the course is in {mine}",
    ]


def test_update_gives_no_next_step_after_a_failure(launches, tmp_path, capsys):
    (tmp_path / "file").write_text("")
    assert cli.main(["update", "--folder", "file/course"]) == 1
    out, err = capsys.readouterr()
    assert "Cannot write the chapters" in err and not out


def test_update_refuses_an_empty_folder_name(launches, tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["update", "--folder", ""])
    assert "The name is empty" in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_the_command_that_update_prints_adds_a_kernel(launches, tmp_path, monkeypatch, capsys):
    python = sys.executable
    monkeypatch.setattr(sys, "executable", "/my programs/python")
    cli.main(["update"])
    [line] = [line for line in capsys.readouterr().out.splitlines() if "ipykernel" in line]
    program, *arguments = shlex.split(line)
    assert program == "/my programs/python"

    env = os.environ | {"JUPYTER_DATA_DIR": str(tmp_path)}
    subprocess.run([python, *arguments], env=env, check=True)
    kernel = json.loads((tmp_path / "kernels/transformer-course/kernel.json").read_text())
    assert kernel["argv"][0] == python and kernel["display_name"] == "Transformer course"


def test_the_launcher_starts_without_the_slow_packages():
    script = "import sys, course_utils.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "course_utils.setup.launcher" in loaded
    assert not {"torch", "numpy", "huggingface_hub", "pooch", "jupyterlab"} & set(loaded)


@pytest.mark.parametrize("command", ["check", "download"])
def test_a_broken_torch_is_reported_without_a_traceback(command, tmp_path):
    (tmp_path / "torch.py").write_text("raise OSError('libtorch_cpu.so is cut short')")
    result = subprocess.run(
        [sys.executable, "-m", "course_utils.cli", command],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])},
        capture_output=True,
        text=True,
    )
    said = result.stdout + result.stderr
    assert result.returncode == 1 and "Traceback" not in said
    assert "libtorch_cpu.so is cut short" in said and "--force-reinstall torch" in said


def test_check_runs_with_no_package_installed():
    command = [sys.executable, "-S", "-m", "course_utils.cli", "check"]  # -S hides site-packages
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 1 and not result.stderr
    assert "Packages are missing" in result.stdout and " torch " in result.stdout


def test_check_names_a_missing_kernel(monkeypatch, capsys):
    def no_kernel(manager, name):
        raise NoSuchKernel(name)

    monkeypatch.setattr(KernelSpecManager, "get_kernel_spec", no_kernel)
    diagnosis.check_setup()
    assert "There is no python3 kernel" in capsys.readouterr().out


def test_check_accepts_a_kernel_of_ours_beside_a_hubs_own(tmp_path, monkeypatch):
    for name, program in [("python3", "/hub/bin/python"), ("course", sys.executable)]:
        folder = tmp_path / "kernels" / name
        folder.mkdir(parents=True)
        (folder / "kernel.json").write_text(json.dumps({"argv": [program], "display_name": name}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    finding = diagnosis._kernel_finding()
    assert finding.status == diagnosis.OK and "The kernel course runs" in finding.text


def test_check_is_content_with_this_set_up(capsys):
    assert cli.main(["check"]) == 0 and "PROBLEM" not in capsys.readouterr().out


def test_check_names_each_fault_and_its_remedy(tmp_path, monkeypatch, capsys):
    for file, text in {
        "kernels/python3/kernel.json": json.dumps(
            {"argv": ["/elsewhere/python"], "display_name": "x"}
        ),
        "sst2/stsa.binary.dev": "junk",
        "0" * 64: "not the weights",
    }.items():
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(text)
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.setenv("COURSE_DATA_DIR", str(tmp_path))
    monkeypatch.setitem(diagnosis.EXTENSIONS, "absent-extension", "its-package")
    monkeypatch.setattr(diagnosis, "chapters_folder", lambda: tmp_path)
    monkeypatch.setattr(
        hub,
        "cached_path",
        lambda name, file: tmp_path / ("0" * 64) if name == BERT_TINY else None,
    )
    assert cli.main(["check"]) == 1
    said = capsys.readouterr().out
    for words in [
        "wrong kernel",
        "ipykernel install",
        "--no-deps its-package",
        "Reinstall the course",
        "000 is damaged",
        "binary.dev is damaged",
        "(522 MB) is missing",
    ]:
        assert words in said


def test_download_shows_sizes_and_carries_on_past_a_failure(tmp_path, monkeypatch, capsys):
    def only_gpt2_fails(name, repair):
        if name == GPT2_SMALL:
            raise SetupError("no GPT-2 today")

    fetched = []
    monkeypatch.setenv("COURSE_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(hub, "checkpoint_folder", only_gpt2_fails)
    monkeypatch.setattr("course_utils.data.downloads.fetch", lambda *file: fetched.append(file))
    assert cli.main(["download", "--required"]) == 1
    out, err = capsys.readouterr()
    assert "420.0 MB" in out and "1 could not be fetched" in out and "no GPT-2" in err
    assert ("multi30k", "train.de.gz") in fetched


def test_the_wheel_is_a_whole_course_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT],
        check=True,
    )
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    script = """
import pathlib, widgets
from course_utils import workspace
assert all("site" in pathlib.Path(module.__file__).parts[-3:] for module in (widgets, workspace))
workspace.update_workspace(pathlib.Path("mine"), workspace.chapters_folder())
assert "drawHeatmap" in widgets.DotProductExplorer().board._esm
"""
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, check=True)
    assert list(workspace.course_files(tmp_path / "mine")) == list(
        workspace.course_files(NOTEBOOKS)
    )
