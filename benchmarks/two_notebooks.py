"""One process alone and two at once, with torch's own wait and with the launcher's short one.

Each process is new, and loads its model and warms up before it is timed. Your own settings for the
wait are ignored, and OMP_NUM_THREADS is kept. `--rounds` changes the number of rounds.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from statistics import median

from benchmarks.results import publish, table
from benchmarks.timing import ratio, seconds
from course_utils.data import load_dataset
from course_utils.decoding import generate
from course_utils.models import GPT2_SMALL, load_gpt2, speed_up
from course_utils.setup.threads import SHORT_WAIT, WAIT_VARIABLES
from course_utils.training import Classifier

Work = Callable[[], object]
USUAL, OURS = "torch's own", "the launcher's"
WAITS = {USUAL: {}, OURS: SHORT_WAIT}


def fine_tuning() -> Work:
    data = load_dataset("sst2")
    classifier = Classifier.new(data.labels)
    classifier.fit(data.train[:64], epochs=1)  # to warm up
    return lambda: classifier.fit(data.train[:2000], epochs=1)


def decoding() -> Work:
    model, tokenizer = load_gpt2(GPT2_SMALL)
    model = speed_up(model)
    ids = tokenizer.ids("She opened the door and saw a")
    generate(model, ids, 2)  # to warm up
    return lambda: generate(model, ids, 48)


WORK = {"Fine-tuning": fine_tuning, "Decoding": decoding}


def serve(name: str) -> None:
    """Be one notebook: get ready, then do the work and print its seconds for each line read."""
    work = WORK[name]()
    print(0.0, flush=True)
    for _ in sys.stdin:
        print(seconds(work), flush=True)


def start_workers(name: str, wait: dict[str, str], stack: ExitStack) -> list[subprocess.Popen[str]]:
    """Two processes that are ready for the work. They use no processor time until it starts."""
    inherited = {key: value for key, value in os.environ.items() if key not in WAIT_VARIABLES}
    command = [sys.executable, "-m", "benchmarks.two_notebooks", "--serve", name]
    workers = []
    for _ in range(2):
        worker = subprocess.Popen(
            command, env=inherited | wait, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        workers.append(stack.enter_context(worker))
    for worker in workers:
        read_seconds(worker)
    return workers


def run_at_once(workers: Sequence[subprocess.Popen[str]]) -> float:
    for worker in workers:
        print("start", file=worker.stdin, flush=True)
    return max(read_seconds(worker) for worker in workers)


def read_seconds(worker: subprocess.Popen[str]) -> float:
    assert worker.stdout is not None
    line = worker.stdout.readline()
    if not line:
        raise RuntimeError("A worker ended early. Its own error is above.")
    return float(line)


def rows_for(name: str, rounds: int) -> list[list[str]]:
    alone: dict[str, list[float]] = {title: [] for title in WAITS}
    together: dict[str, list[float]] = {title: [] for title in WAITS}
    with ExitStack() as stack:
        workers = {title: start_workers(name, wait, stack) for title, wait in WAITS.items()}
        # The waits take turns, so that whatever else the machine does slows both alike.
        for _ in range(rounds):
            for title in WAITS:
                alone[title].append(run_at_once(workers[title][:1]))
            together[OURS].append(run_at_once(workers[OURS]))
        together[USUAL].append(run_at_once(workers[USUAL]))  # only once: it can be very slow

    durations = {
        title: [f"{median(times[title]):.1f} s" for times in (alone, together)] for title in WAITS
    }
    usual_ratio = f"**{together[USUAL][0] / median(alone[USUAL]):.0f}×**"
    our_ratios = [ratio(together[OURS], alone[OURS]), ratio(alone[OURS], alone[USUAL])]
    return [
        [name, USUAL, *durations[USUAL], usual_ratio, ""],
        [name, OURS, *durations[OURS], *our_ratios],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7, help="default: %(default)s")
    parser.add_argument("--serve", choices=WORK, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve(options.serve)
        return
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")

    rows = []
    for name in WORK:
        rows += rows_for(name, options.rounds)
    header = ["Work", "Wait", "One alone", "Two at once", "Two ÷ one", "One ÷ one with torch's own"]
    publish("two-notebooks", table(header, rows))


if __name__ == "__main__":
    main()
