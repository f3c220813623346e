"""A class's cache of checkpoints, when something is wrong with it."""

import errno
import shutil

import huggingface_hub
import pytest

from course_utils import SetupError, diagnosis
from course_utils.models import BERT_TINY, hub, load_bert


@pytest.fixture
def weights(tmp_path, monkeypatch):
    """BERT-Tiny's weights, in a cache of their own that was copied without its links."""
    original = hub.checkpoint_folder(BERT_TINY)
    copy = shutil.copytree(original, tmp_path.joinpath(*original.parts[-3:]))
    monkeypatch.setattr(hub, "HF_HUB_CACHE", str(tmp_path))
    return copy / "model.safetensors"


def problems():
    return [f.text for f in diagnosis.download_findings() if f.status == diagnosis.PROBLEM]


def test_a_full_cache_needs_no_download(weights, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    assert load_bert(BERT_TINY)[0].config.d_model == 128
    assert hub.checkpoint_folder(BERT_TINY, repair=True) == weights.parent and not problems()


def test_one_changed_byte_is_found_and_repaired(weights, monkeypatch):
    intact = weights.read_bytes()
    weights.write_bytes(intact[:-1] + bytes([intact[-1] ^ 1]))
    assert problems() == [f"{weights} is damaged. Run: transformer-course download"]

    def download(name, filename, force_download, **options):
        assert filename == weights.name and force_download
        weights.write_bytes(intact)
        return weights

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    hub.checkpoint_folder(BERT_TINY, repair=True)
    assert not problems()


@pytest.mark.parametrize(
    "error, words",
    [
        (OSError(errno.EROFS, "Read-only file system"), r"saved in .*\(Read-only file system"),
        (OSError(errno.ENOSPC, "No space left"), r"saved in .*\(No space left"),
        (ConnectionError(), "Connect to the internet"),
    ],
)
def test_a_failed_download_names_its_cause(weights, monkeypatch, error, words):
    def download(*arguments, **options):
        raise error

    weights.unlink()
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(SetupError, match=words):
        load_bert(BERT_TINY)
