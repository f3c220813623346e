"""Gives every case the same settings, and gives the kernel back as it was."""

import builtins
import math
import os
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from torch._tensor_str import get_printoptions  # torch has no public way to read them
from torch.utils import _device

SEED = 20170612  # not a number that a learner would choose, so that their reseeding shows


def _set_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


def _set_import_path(folders: list[str]) -> None:
    sys.path[:] = folders


def _default_device() -> torch.device | None:
    """In torch 2.5, `get_default_device` fails once the default has been set to None."""
    return _device.CURRENT_DEVICE


# How to read each setting, and how to write it.
SETTINGS: list[tuple[Callable[[], Any], Callable[[Any], Any]]] = [
    (os.environ.copy, _set_environment),
    (lambda: list(sys.path), _set_import_path),
    (random.getstate, random.setstate),
    (np.geterr, lambda errors: np.seterr(**errors)),
    (np.get_printoptions, lambda options: np.set_printoptions(**options)),
    (get_printoptions, lambda options: torch.set_printoptions(**options)),
    (_default_device, torch.set_default_device),
    (torch.get_default_dtype, torch.set_default_dtype),
    (torch.get_num_threads, torch.set_num_threads),
    (torch.get_deterministic_debug_mode, torch.set_deterministic_debug_mode),
    (torch.get_float32_matmul_precision, torch.set_float32_matmul_precision),
    (lambda: torch.backends.mkldnn.enabled, torch.backends.mkldnn.set_flags),
    (lambda: sys.float_info.min / 2 == 0, torch.set_flush_denormal),
    (sys.getrecursionlimit, sys.setrecursionlimit),
]
LIBRARIES = [builtins, math, random, torch, torch.nn, torch.nn.functional]  # as in `F.relu = mine`


@contextmanager
def own_state() -> Iterator[None]:
    with ExitStack() as undo:
        # 1. Arrange to put everything back.
        for library in LIBRARIES:
            undo.callback(vars(library).update, vars(library).copy())
        undo.callback(os.chdir, os.getcwd())
        undo.callback(np.random.set_state, np.random.get_state())
        undo.enter_context(torch.random.fork_rng(devices=[]))
        for read, write in SETTINGS:
            undo.callback(_put_back, read, write, read())

        # 2. Set whatever could change a verdict.
        undo.enter_context(torch.inference_mode(False))
        undo.enter_context(torch.enable_grad())
        undo.enter_context(torch.autograd.set_detect_anomaly(False))
        undo.enter_context(torch.autocast("cpu", enabled=False))
        _put_back(_default_device, torch.set_default_device, None)
        torch.set_default_dtype(torch.float32)
        torch.default_generator.manual_seed(SEED)
        random.seed(SEED)
        np.random.seed(SEED)
        yield


def _put_back(read: Callable[[], Any], write: Callable[[Any], Any], before: Any) -> None:
    if read() != before:  # some are slow to write
        write(before)
