"""The steps that make earlier parts run on a GPU, and the trial of a device."""

import re

import pytest
import torch

from course_utils.checker import fill
from course_utils.checker.catalogue import PARTS, find_part
from course_utils.checker.moving import FOLLOW, REGISTER
from course_utils.checker.simulated_gpu import machine_with, simulated_gpu
from course_utils.checker.sources import DEVICE_CODE, as_taught, final_version
from course_utils.lessons.ch21.devices_checks import MODEL_MOVED, NOT_FOLLOWING
from course_utils.projects import check_part, load_part, solution_source
from course_utils.solutions import bert, fine_tuning, inference, pretraining, translator, wordpiece
from tests.learner_folders import edited, write

EARLIER = [name for name in PARTS if find_part(name).steps[0].chapter < "21"]
DEVICES = final_version("devices")
GPT = final_version("gpt")


def of_its_chapter(name):
    return as_taught(name, final_version(name))


def place_of(code, name, source):
    [number] = [i for i, line in enumerate(source.splitlines(), 1) if code in line]
    return f"{name}.py, line {number}:"


@pytest.mark.parametrize("name", EARLIER)
def test_no_device_is_shown_before_chapter_21(name):
    assert "device" not in of_its_chapter(name)
    for step in find_part(name).steps:
        assert "device" not in solution_source(name, step.name)


def test_the_folded_solution_has_the_lines_that_change():
    shown = solution_source("devices", "gpt")
    assert "# gpt.py, in GPTBlock\nmask = mask.to(x.device)\n" in shown
    assert all(line.startswith("#") or "device" in line for line in shown.splitlines() if line)


@pytest.mark.parametrize(
    "step, name, edits, made_in, remedy",
    [
        ("gpt", "gpt", {"        mask = mask.to(x.device)\n": ""}, "= causal_mask(", FOLLOW),
        ("gpt", "gpt", {"mask = mask.to(x.device)": "mask.to(x.device)"}, "= causal_mask(", FOLLOW),
        ("gpt", "gpt", {"seq, device=ids.device": "seq"}, "torch.arange(seq)", FOLLOW),
        ("gpt", "gpt", {"batch, device=device": "batch"}, "torch.tensor(batch)", FOLLOW),
        (
            "gpt",
            "gpt",
            {
                "self.config = config": "self.config = config; self.at = torch.arange(9999)",
                "torch.arange(seq, device=ids.device)": "self.at[:seq]",
            },
            "self.at = ",
            REGISTER,
        ),
        ("llama", "lora", {"        self.to(base.weight.device)\n": ""}, "self.a = ", REGISTER),
    ],
    ids=["mask", "not assigned", "positions", "batch", "no buffer", "adapter"],
)
def test_the_line_that_made_the_tensor_is_named(step, name, edits, made_in, remedy, tmp_path):
    source = edited(final_version(name), edits)
    verdict = check_part("devices", write(tmp_path, devices=DEVICES, **{name: source}), step=step)
    assert f"It was made in {place_of(made_in, name, source)}" in verdict.message
    assert remedy in verdict.message and not verdict


def test_a_function_that_knows_no_device_is_shown_with_its_caller(tmp_path):
    gpt = edited(GPT, {"        mask = mask.to(x.device)\n": ""})
    attention = final_version("attention")
    write(tmp_path, devices=DEVICES, gpt=gpt, attention=attention)
    message = check_part("devices", tmp_path, step="gpt").message
    assert f"made in {place_of('torch.arange(length)', 'attention', attention)}" in message
    assert f"called from {place_of('= causal_mask(', 'gpt', gpt)}" in message


@pytest.mark.parametrize(
    "new, words",
    [
        ('mask.to("cuda")', "has mps, and no cuda"),
        ("mask.to(choose_device())", NOT_FOLLOWING),
        ("mask.to(x.device).double().bool()", "no float64"),
    ],
    ids=["named", "chosen", "float64"],
)
def test_code_that_suits_only_one_device_is_refused(new, words, tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_DEVICE", "cpu")
    if "cuda" in new:  # so that it still passes chapter 16, where there is no GPU
        new += " if torch.cuda.is_available() or torch.mps.is_available() else mask"
    edits = {
        "mask.to(x.device)": new,
        "from .norm": "from .devices import choose_device\nfrom .norm",
    }
    write(tmp_path, devices=DEVICES, gpt=edited(GPT, edits))
    with machine_with():  # no real GPU, also on a Mac
        verdict = check_part("devices", tmp_path, step="gpt")
    assert words in verdict.message and not verdict


def test_a_mask_that_float16_cannot_hold(tmp_path):
    attention = edited(final_version("attention"), {"-math.inf": "-1e30"})
    write(tmp_path, devices=DEVICES, attention=attention)
    message = check_part("devices", tmp_path, step="gpt").message
    assert "65,504" in message and place_of("-1e30", "attention", attention) in message

    part = load_part("gpt", tmp_path)
    assert part.whose_code.yours == ("attention",)
    trial = part.package.device_trial
    with simulated_gpu("cuda"):
        assert trial.device_for_gpt() == torch.device("cpu")


def test_taking_the_model_back_to_the_cpu_is_no_answer(tmp_path):
    gpt = GPT.replace("next(model.parameters()).device", "next(model.cpu().parameters()).device")
    verdict = check_part("devices", write(tmp_path, devices=DEVICES, gpt=gpt), step="gpt")
    assert MODEL_MOVED in verdict.message


def test_a_stand_in_does_not_hide_an_edit_that_broke_the_part(tmp_path):
    gpt = GPT.replace("next(model.parameters()).device", "device_of(model)")
    write(tmp_path, devices=DEVICES, gpt=gpt)
    assert 'check_part("gpt")' in check_part("devices", tmp_path, step="gpt").message
    write(tmp_path, gpt=gpt.replace("from .norm", "from .devices import device_of\nfrom .norm"))
    assert check_part("devices", tmp_path, step="gpt")
    assert load_part("gpt", tmp_path, chapter="16").whose_code.yours == ("gpt", "devices")


# No GPU needs these: an index or a single number may be on the CPU. No step runs tiled_attention.
NOT_NEEDED = ("torch.arange(len(", "targets = targets.to(", "device=q.device")


@pytest.mark.thorough
@pytest.mark.parametrize("step", ["gpt", "llama"])
def test_every_other_line_of_the_solution_is_asked_for(step, tmp_path):
    passing = []
    for name in find_part("devices").step(step).moves:
        source = final_version(name)
        for found in DEVICE_CODE.finditer(source):
            line = source.splitlines()[source.count("\n", 0, found.start())]
            if re.match(" +device = ", line) or any(code in line for code in NOT_NEEDED):
                continue
            without = source[: found.start()] + source[found.end() :]
            folder = write(tmp_path / name, devices=DEVICES, **{name: without})
            if "It was made in" not in check_part("devices", folder, step=step).message:
                passing.append(line.strip())
    assert passing == []


# The device that a chapter or a command gets.


@pytest.mark.parametrize("name, call", [("gpt", "device_for_gpt"), ("llama", "device_for_llama")])
def test_code_for_the_cpu_keeps_running_there_and_is_told_why(name, call, tmp_path, capsys):
    files = {name: of_its_chapter(name), "device_trial": final_version("device_trial")}
    old = load_part("devices", write(tmp_path, devices=DEVICES, **files))
    new = load_part("devices", tmp_path / "solutions")
    assert old.whose_code.yours == ("devices",)
    for part in (old, new):  # the parts are checked as they are imported
        getattr(part.package, name)
    capsys.readouterr()

    seed = torch.get_rng_state()
    with simulated_gpu("cuda"):
        assert getattr(new.package.device_trial, call)() == torch.device("cuda")
        assert capsys.readouterr().out == ""
        assert getattr(old.package.device_trial, call)() == torch.device("cpu")
    printed = capsys.readouterr().out
    assert f"stops on cuda, in {name}.py, line " in printed and f'step="{name}"' in printed
    assert torch.equal(torch.get_rng_state(), seed)


@pytest.mark.parametrize("value", ["gpu", "cuda:99"])
def test_a_device_that_is_not_there_is_refused(value, tmp_path, monkeypatch):
    trial = load_part("devices", tmp_path).package.device_trial
    monkeypatch.setenv("COURSE_DEVICE", value)
    with pytest.raises(ValueError, match="Set COURSE_DEVICE to cpu"):
        trial.device_for_gpt()


# The solutions that no step moves.


def test_the_other_solutions_give_the_results_of_the_cpu():
    def results(device):
        tokenizer = wordpiece.Tokenizer([*wordpiece.SPECIAL_TOKENS, "a", "b"])
        sizes = {"d_model": 8, "n_heads": 2, "n_layers": 1, "d_ff": 8}
        config = bert.BertConfig(vocab_size=7, **sizes)
        masked = fill(pretraining.MaskedLanguageModel(bert.Bert(config))).eval().to(device)
        classifier = fill(fine_tuning.Classifier(bert.Bert(config), 2)).eval().to(device)
        seq2seq = fill(translator.Transformer(7, **sizes)).eval().to(device)
        x = masked.dense.weight
        return [
            pretraining.mlm_loss(masked, ["a b"], tokenizer, rate=1, mask_share=1).item(),
            pretraining.fill_mask(masked, tokenizer, "a [MASK]"),
            fine_tuning.classification_loss(classifier, [("a b", 1)], tokenizer).item(),
            fine_tuning.predict(classifier, tokenizer, ["a", "b a"]),
            translator.translation_loss(seq2seq, [([4, 5], [6])]).item(),
            translator.translate(seq2seq, [[4, 5]], max_tokens=3),
            inference.tiled_attention(x, x, x, 3).tolist(),
        ]

    expected = results("cpu")
    with simulated_gpu("mps") as gpu:
        assert results(gpu.device) == expected
