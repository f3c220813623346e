"""Whose code `load_part` runs, and how the learner's folder is read."""

import random
import shutil
import sys

import pytest
import torch

from course_utils.checker.catalogue import PARTS
from course_utils.checker.sources import final_version, first_version
from course_utils.projects import check_part, load_part, part_states
from course_utils.projects.judge import StandIn
from tests.learner_folders import edited, solution_with, write
from tools.starters import FOLDER as STARTERS

NORM = final_version("norm")
WRONG_NORM = edited(NORM, {" + self.bias": ""})


@pytest.fixture
def folder(tmp_path):
    """The starters, in a folder whose name Python could not import."""
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(STARTERS, tmp_path / "민수's work-2", ignore=ignore)


def test_solutions_stand_in_for_starters(folder, capsys):
    blocks = load_part("blocks", folder, chapter="05")
    assert capsys.readouterr().out == (
        "The course's solution stands in for attention, multi_head, norm, blocks (not started).\n"
    )
    assert blocks.EncoderBlock(4, 2, 8)(torch.zeros(1, 3, 4)).shape == (1, 3, 4)


def test_in_the_middle_of_a_chapter_the_later_steps_need_not_pass(folder):
    unfinished = edited(final_version("gpt"), {"return model.eval()": "return None"})
    write(folder, gpt=unfinished, norm=WRONG_NORM)
    so_far = load_part("gpt", folder, chapter="16", step="name_table").whose_code
    assert so_far.yours == ("gpt",) and StandIn("norm", "failed", "LayerNorm") in so_far.stand_ins
    for step in ("load_gpt2", None):
        whole = load_part("gpt", folder, chapter="16", step=step).whose_code
        assert StandIn("gpt", "failed", "load_gpt2") in whole.stand_ins
    with pytest.raises(ValueError, match="has no step 'LayerNorm'"):
        load_part("gpt", folder, step="LayerNorm")


def test_one_line_says_whose_code_runs_and_why(folder, capsys):
    (folder / "multi_head.py").unlink()
    write(folder, attention=final_version("attention"), norm=WRONG_NORM)
    blocks = load_part("blocks", folder)
    assert capsys.readouterr().out == (
        "Your code runs for attention. The course's solution stands in for multi_head (the file is "
        "missing); norm (its step LayerNorm fails); blocks (not started).\n"
    )
    assert blocks.whose_code.yours == ("attention",)
    assert blocks.whose_code.stand_ins == (
        StandIn("multi_head", "missing"),
        StandIn("norm", "failed", "LayerNorm"),
        StandIn("blocks", "not started"),
    )


def test_a_stand_in_really_calls_the_learners_code(folder):
    marked = edited(NORM, {"self.eps = eps": "self.eps = eps\n        self.mine = True"})
    blocks = load_part("blocks", write(folder, norm=marked), chapter="05")
    assert blocks.EncoderBlock(4, 2, 8).norm_1.mine


def test_a_first_version_runs_until_chapter_07_asks_for_more(folder):
    write(folder, attention=first_version("attention"))
    early = load_part("blocks", folder, chapter="05")
    assert early.whose_code.yours == ("attention",)
    assert early.EncoderBlock(4, 2, 8)(torch.zeros(1, 3, 4)).shape == (1, 3, 4)
    late = load_part("blocks", folder, chapter="07")
    assert StandIn("attention", "not started", "mask") in late.whose_code.stand_ins


def test_a_finished_part_still_runs_in_an_early_chapter_on_a_stand_in(folder):
    write(folder, multi_head=final_version("multi_head"))
    assert load_part("multi_head", folder, chapter="03").whose_code.yours == ("multi_head",)


def test_an_edit_is_seen_at_once_even_if_size_and_time_stay_the_same(folder):
    for version in (1, 2):
        write(folder, norm=f"{NORM}\nfrom .extra import VERSION\n", extra=f"VERSION = {version}")
        assert version == load_part("norm", folder).VERSION


def test_two_folders_do_not_mix(tmp_path):
    assert check_part("norm", write(tmp_path / "a" / "my_transformer", norm=NORM))
    assert not check_part("norm", write(tmp_path / "b" / "my_transformer", norm=WRONG_NORM))


@pytest.mark.parametrize(
    "line",
    [
        "from .norm import LayerNorm",
        "from my_transformer.norm import LayerNorm",
        "from . import norm; LayerNorm = norm.LayerNorm",
        "from my_transformer import norm; LayerNorm = norm.LayerNorm",
        "import my_transformer.norm; LayerNorm = my_transformer.norm.LayerNorm",
        "import my_transformer.norm as n; LayerNorm = n.LayerNorm",
        "from .norm import *",
        "from .helper import LayerNorm",
        "from .more.helper import LayerNorm",
        "from . import LayerNorm",
    ],
)
def test_every_way_to_import_another_part_works(folder, line):
    write(folder, norm=NORM, helper="from .norm import LayerNorm")
    write(folder, __init__="from .norm import LayerNorm")
    write(folder / "more", helper="from ..norm import LayerNorm")
    write(folder, blocks=edited(first_version("blocks"), {"from .norm import LayerNorm": line}))
    assert load_part("blocks", folder, chapter="05").whose_code.yours == ("norm", "blocks")


def test_a_part_that_only_a_rejected_file_imports_is_not_listed(folder):
    write(folder, norm=f"{WRONG_NORM}\nfrom .positions import sinusoidal_positions\n")
    assert [stand_in.part for stand_in in load_part("norm", folder).whose_code.stand_ins] == [
        "norm"
    ]


def test_a_dataclass_with_postponed_annotations_works(folder):
    extra = "from dataclasses import dataclass\n@dataclass\nclass Settings:\n    size: int = 3\n"
    text = edited(
        NORM, {"import torch\n": f"from __future__ import annotations\n{extra}import torch\n"}
    )
    assert load_part("norm", write(folder, norm=text)).Settings().size == 3


def test_a_loaded_part_may_loop_for_longer_than_a_check_allows(folder):
    count = "\ndef count():\n    return sum(1 for _ in range(300_000))\n"
    assert load_part("norm", write(folder, norm=NORM + count)).count() == 300_000


def test_nothing_is_written_or_printed_or_reseeded(folder, capsys):
    noisy = "import random\nprint('hello')\ntorch.manual_seed(7)\nrandom.seed(7)\n"
    write(folder, norm=f"{NORM}\n{noisy}torch.set_grad_enabled(False)\n")
    files = {path: path.read_bytes() for path in folder.rglob("*")}
    states = torch.get_rng_state(), random.getstate()

    assert check_part("norm", folder)
    load_part("norm", folder)

    assert capsys.readouterr().out == "Your code runs for norm.\n"
    assert {path: path.read_bytes() for path in folder.rglob("*")} == files
    assert torch.equal(torch.get_rng_state(), states[0]) and random.getstate() == states[1]
    assert torch.is_grad_enabled()


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_the_callers_mode_does_not_change_the_verdict(folder, mode):
    with mode():
        assert check_part("norm", write(folder, norm=NORM))


def test_a_check_leaves_no_module_behind(folder):
    write(folder, norm=NORM)
    check_part("norm", folder)
    before = set(sys.modules)
    check_part("norm", folder)
    assert set(sys.modules) == before


def test_the_default_folder_is_beside_the_chapter(tmp_path, monkeypatch):
    write(tmp_path / "my_transformer", norm=NORM)
    monkeypatch.chdir(tmp_path)
    assert check_part("norm")
    assert load_part("norm").whose_code.yours == ("norm",)


@pytest.mark.parametrize("chapter", [5, "5", "chapter 05"])
def test_a_chapter_in_another_spelling_is_refused(folder, chapter):
    with pytest.raises(ValueError, match='like "05"'):
        load_part("norm", folder, chapter=chapter)


@pytest.mark.parametrize("function", [check_part, load_part])
def test_an_unknown_part_is_refused_with_the_list_of_parts(function):
    with pytest.raises(ValueError, match="no part 'norm.py'. The parts are: autograd, attention"):
        function("norm.py")


def test_every_part_has_a_state_and_a_next_step(folder):
    write(folder, attention=first_version("attention"), norm=NORM, blocks="def broken(")
    solution_with(folder, "positions", {" * self.scale": ""})
    (folder / "multi_head.py").unlink()
    states = part_states(folder)
    assert tuple(state.part for state in states) == PARTS
    assert [(state.status, state.next_step, state.chapter) for state in states[:8]] == [
        ("not started", "Value", "01b"),
        ("started", "mask", "07"),
        ("missing", "split_heads", "03"),
        ("not started", "self_attention", "03r"),
        ("passed", None, None),
        ("failed", "FeedForward", "05"),
        ("failed", "SinusoidalEmbedding", "06"),
        ("not started", "pad", "07b"),
    ]


@pytest.mark.parametrize(
    "line, files",
    [
        ("from .more import LayerNorm", {"more/__init__": "from .helper import LayerNorm"}),
        ("from .more import *", {"more/__init__": "from .helper import *"}),
        ("from .more import helper; LayerNorm = helper.LayerNorm", {"more/__init__": ""}),
        ("from .more import helper; LayerNorm = helper.LayerNorm", {}),
        (
            "from . import more; LayerNorm = more.helper.LayerNorm",
            {"more/__init__": "from . import helper"},
        ),
        ("import my_transformer.more.helper as h; LayerNorm = h.LayerNorm", {"more/__init__": ""}),
        ("from my_transformer.more.helper import LayerNorm", {"more/__init__": ""}),
        ("from . import *", {"__init__": "from .norm import LayerNorm"}),
        ("from my_transformer import *", {"__init__": "from .norm import *"}),
        ("from . import *; LayerNorm = norm.LayerNorm", {"__init__": "__all__ = ['norm']"}),
        ("from . import *; LayerNorm = norm.LayerNorm", {"__init__": "from . import norm"}),
        ("from . import *", {"__init__": "from .norm import *\nfrom .blocks import EncoderBlock"}),
        ("from . import *; from .norm import LayerNorm", {}),
    ],
)
def test_a_sub_package_or_a_star_works_as_in_python(line, files, tmp_path):
    blocks = edited(final_version("blocks"), {"from .norm import LayerNorm": line})
    folder = write(tmp_path / "my_transformer", norm=NORM, blocks=blocks)
    write(folder, attention=final_version("attention"), multi_head=final_version("multi_head"))
    write(folder / "more", helper="from ..norm import LayerNorm")
    write(folder, **files)
    assert "blocks" in load_part("blocks", folder, chapter="05").whose_code.yours


def test_an_edit_to_an_imported_part_is_judged_again(folder):
    write(folder, norm=NORM, blocks=final_version("blocks"))
    write(folder, attention=final_version("attention"), multi_head=final_version("multi_head"))
    assert "stood in" not in check_part("blocks", folder, step="EncoderBlock").message
    write(folder, norm=WRONG_NORM)
    assert "stood in for norm" in check_part("blocks", folder, step="EncoderBlock").message


def test_a_loaded_part_gives_the_parts_that_it_uses(folder):
    blocks = load_part("blocks", folder)
    assert blocks.package.norm.LayerNorm is blocks.LayerNorm
