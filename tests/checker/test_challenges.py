"""What sets a review's challenge apart from the other parts."""

import pytest

from course_utils.checker.catalogue import CHALLENGES, find_part
from course_utils.checker.sources import definitions, final_version, with_helpers
from course_utils.projects import check_part, solution_source, write_package
from course_utils.setup.folder_progress import Marking, progress_of
from course_utils.setup.progress_tables import learner_table
from course_utils.setup.submissions import Submission
from tests.learner_folders import write
from tools.starters import starters

NAME = "challenge_attention"


@pytest.mark.parametrize("name", CHALLENGES)
def test_the_starter_has_only_the_entry_point_and_the_folded_solution_has_everything(name):
    [step] = find_part(name).steps
    assert list(definitions(starters()[f"{name}.py"])) == list(step.definitions)
    shown = definitions(solution_source(name, step.name))
    assert list(shown) == list(definitions(final_version(name)))


def test_a_helper_brings_its_own_helpers():
    source = "def _a(): _a()\ndef _b(): _a()\ndef _unused(): pass\ndef entry(): _b()\n"
    assert with_helpers(source, ["entry"]) == ["_a", "_b", "entry"]


@pytest.mark.parametrize(
    "line",
    [
        "from .attention import attend",
        "from . import attention",
        "import my_transformer.attention",
        "from .helper import attend",
    ],
)
@pytest.mark.parametrize("in_the_function", [False, True])
def test_it_cannot_import_another_file_of_the_package(line, in_the_function, tmp_path):
    source = final_version(NAME)
    before = "    heads = []\n" if in_the_function else "import torch\n"
    indent = "    " if in_the_function else ""
    files = {NAME: source.replace(before, f"{indent}{line}\n{before}")}
    write(tmp_path, **files, attention=final_version("attention"), helper="attend = None")
    verdict = check_part(NAME, tmp_path)
    assert verdict.status == "not yet" and "cannot import your other files" in verdict.message


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("joined @ w_o", "joined @ w_o, weights", "must be one tensor"),
        ("scores.softmax(dim=-1)", "scores.softmax(dim=0)", "the other sentences of its batch"),
        ("torch.cat(heads, dim=-1)", "torch.stack(heads, 1).reshape(x.shape)", "change places"),
        ("weights @ v", "v", "do not depend on the last token"),
        ("scores.softmax(dim=-1)", "scores.exp() / scores.exp().sum(-1, True)", "Large scores"),
        ("weights @ v", "torch.nn.functional.scaled_dot_product_attention(q, k, v)", "library's"),
    ],
)
def test_a_failure_names_the_broken_property(old, new, words, tmp_path):
    verdict = check_part(NAME, write(tmp_path, **{NAME: final_version(NAME).replace(old, new)}))
    assert verdict.status == "not yet" and words in verdict.message, verdict


@pytest.mark.parametrize("through, is_shown", [("03", False), ("03r", True), ("04", True)])
def test_it_earns_no_mark_and_is_never_the_next_step(through, is_shown, tmp_path):
    write(tmp_path, **{NAME: final_version(NAME)})
    progress = progress_of(Submission(tmp_path, tmp_path), Marking(300, through))
    assert progress.marks == 0 and NAME not in progress.due
    assert progress.next_state.part == "attention"
    assert (f"{NAME} (optional)" in learner_table(progress)) == is_shown


def test_a_project_has_it_if_it_passes(tmp_path):
    folder = write(tmp_path / "mine", **{NAME: final_version(NAME)})
    assert write_package(tmp_path / "project", folder).yours == (NAME,)
    assert (tmp_path / "project" / "my_transformer" / f"{NAME}.py").is_file()
    readme = (tmp_path / "project" / "README.md").read_text("utf-8")
    assert f"| `{NAME}.py` | written by me |" in readme


def test_a_project_has_its_solution_if_one_of_the_learners_parts_needs_it(tmp_path):
    norm = f"{final_version('norm')}\nfrom .{NAME} import self_attention\n"
    write_package(tmp_path / "project", write(tmp_path / "mine", norm=norm))
    written = tmp_path / "project" / "my_transformer" / f"{NAME}.py"
    assert written.read_text("utf-8") == final_version(NAME)
