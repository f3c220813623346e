"""What is wrong with a set-up, and how to mend it."""

import importlib.metadata
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from course_utils.workspace import chapters_folder, course_files

OK, LATER, PROBLEM = "ok", "later", "PROBLEM"
PACKAGES = [
    "torch",
    "matplotlib",
    "jupyterlab",
    "ipywidgets",
    "anywidget",
    "huggingface_hub",
    "safetensors",
    "tokenizers",
    "pooch",
    "sacrebleu",
    "koreanize-matplotlib",
]
EXTENSIONS = {"@jupyter-widgets/jupyterlab-manager": "jupyterlab_widgets", "anywidget": "anywidget"}


class Finding(NamedTuple):
    status: str
    text: str

    def __str__(self) -> str:
        return f"{self.status:8}{self.text}"


def check_setup() -> None:
    """Print whether the software is in order. For a notebook: it does not look at downloads."""
    print(*software_findings(), sep="\n")


def software_findings() -> Iterator[Finding]:
    yield (packages := _packages())
    if packages.status == OK:
        yield _kernel()
        yield _extensions()
    yield _course_files()


def _packages() -> Finding:
    missing = []
    for name in PACKAGES:
        try:
            importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            missing.append(name)
    if missing:
        return Finding(PROBLEM, f"Packages are missing. Run: {_pip()} {' '.join(missing)}")
    return Finding(OK, "The packages are installed.")


def _kernel() -> Finding:
    from jupyter_client.kernelspec import KernelSpecManager

    spec = KernelSpecManager().get_kernel_spec("python3")
    program = spec.argv[0]
    # Jupyter runs a bare "python" with its own interpreter.
    ours = program in ("python", "python3", f"python3.{sys.version_info.minor}")
    if ours or Path(shutil.which(program) or program).parent == Path(sys.executable).parent:
        return Finding(OK, "The python3 kernel runs this Python.")
    return Finding(
        PROBLEM,
        f"The wrong kernel: python3 in {spec.resource_dir} runs {program}, not this Python. "
        f"Delete that folder, or run: {sys.executable} -m ipykernel install --sys-prefix",
    )


def _extensions() -> Finding:
    from jupyter_core.paths import jupyter_path

    folders = [Path(folder) for folder in jupyter_path("labextensions")]
    missing = [
        package
        for extension, package in EXTENSIONS.items()
        if not any((folder / extension / "package.json").exists() for folder in folders)
    ]
    if missing:
        remedy = f"{_pip()} --force-reinstall --no-deps {' '.join(missing)}"
        return Finding(PROBLEM, f"A widget extension is missing. Run: {remedy}")
    return Finding(OK, "JupyterLab has the widget extensions.")


def _course_files() -> Finding:
    kinds = {path.suffix for path in course_files(chapters_folder())}
    views = Path(__file__).parent.parent / "widgets" / "charts" / "views"
    if {".ipynb", ".svg"} <= kinds and (views / "board.js").exists():
        return Finding(OK, "The chapters, diagrams and chart views are in place.")
    return Finding(PROBLEM, "Chapters, diagrams or chart views are missing. Reinstall the course.")


def download_findings() -> Iterator[Finding]:
    from course_utils.data.downloads import SOURCES, data_dir, file_problem
    from course_utils.models.catalogue import CHECKPOINTS, REQUIRED
    from course_utils.models.hub import damaged_weights, is_cached

    remedy = "Run: transformer-course download"
    for name, checkpoint in CHECKPOINTS.items():
        if weights := damaged_weights(name):
            yield Finding(PROBLEM, f"{weights} is damaged. {remedy}")
        elif is_cached(name):
            yield Finding(OK, f"{name} is downloaded.")
        elif name in REQUIRED:
            yield Finding(LATER, f"{name} ({checkpoint.megabytes} MB) is missing. {remedy}")
    files = [(dataset, file) for dataset in SOURCES for file in SOURCES[dataset]["files"]]
    problems = {file: file_problem(*file) for file in files}
    for (dataset, file), problem in problems.items():
        if problem == "is damaged":
            yield Finding(PROBLEM, f"{data_dir() / dataset / file} {problem}. {remedy}")
    if missing := list(problems.values()).count("is missing"):
        yield Finding(LATER, f"{missing} dataset files are missing from {data_dir()}. {remedy}")
    elif not any(problems.values()):
        yield Finding(OK, "The datasets are downloaded.")


def _pip() -> str:
    return f"{sys.executable} -m pip install"
