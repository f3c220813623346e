"""Folders such as a learner might have, for the tests of `course_utils.projects`."""

from course_utils.projects.catalogue import find_part
from course_utils.projects.probes import numbers
from course_utils.projects.sources import final_version, with_mistakes


def write(folder, **files):
    """write(folder, norm="…") saves norm.py, and returns the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text, encoding="utf-8")
    return folder


def edited(text, edits):
    for old, new in edits.items():
        assert old in text, old
        text = text.replace(old, new)
    return text


def solution_with(folder, name, edits):
    """A folder whose only file is a solution, edited."""
    return write(folder, **{name: edited(final_version(name), edits)})


def give_tuned_adapters(lora, model, rank=2):
    """Adapters from that `lora` part, as if they had learned. The other weights stay the same."""
    lora.add_adapters(model, rank=rank, alpha=3.0)
    for seed, adapter in enumerate(lora.find_adapters(model).values()):
        adapter.a.data = numbers(*adapter.a.shape, seed=seed) / 3
        adapter.b.data = numbers(*adapter.b.shape, seed=seed) / 3
    return model


def with_known_mistakes(name, step, mistakes):
    return with_mistakes(final_version(name), find_part(name).step(step), mistakes)
