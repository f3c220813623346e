"""`evaluate` on 41,000 rows of 150 classes, against scikit-learn's usual pipeline for texts.

Each run is a new process, so its peak memory includes torch, the model and the examples.
"""

import json
import random
import resource
import subprocess
import sys
from collections.abc import Callable
from itertools import accumulate
from statistics import median

from benchmarks.results import publish, table
from benchmarks.timing import ratio, seconds
from course_utils.data import Example
from course_utils.models import BERT_TINY, load_bert
from course_utils.training import Classifier, accuracy, evaluate

N_ROWS, N_CLASSES, N_WORDS = 41_000, 150, 20_000
ROUNDS = 3


def english_words(rng: random.Random) -> list[str]:
    """Whole words of BERT's vocabulary, which has the commonest first."""
    _, tokenizer = load_bert(BERT_TINY)
    return [word for word in tokenizer.vocab if word.isascii() and word.isalpha()][26:][:N_WORDS]


def korean_words(rng: random.Random) -> list[str]:
    """Made-up words of 2 to 4 syllables, which have far more different runs than English has."""
    syllables = rng.sample([chr(code) for code in range(ord("가"), ord("힣"))], 1000)
    return ["".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(N_WORDS)]


LANGUAGES: dict[str, Callable[[random.Random], list[str]]] = {
    "English words": english_words,
    "Korean syllables": korean_words,
}


def tickets(language: str) -> list[Example]:
    """Texts of 8 to 32 words that follow Zipf's law, of which 1 to 3 are typical of the class.

    The classes are unequal and share some typical words, and one label in twenty is wrong.
    """
    rng = random.Random(0)
    words = LANGUAGES[language](rng)
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    typical = [rng.sample(words[500:5000], 30) for _ in range(N_CLASSES)]
    sizes = [1 / (10 + number) for number in range(N_CLASSES)]
    examples = []
    for number in rng.choices(range(N_CLASSES), sizes, k=N_ROWS):
        text = rng.choices(words, cum_weights=zipf, k=rng.randint(7, 29))
        text += rng.choices(typical[number], k=rng.randint(1, 3))
        rng.shuffle(text)
        if rng.random() < 0.05:
            number = rng.randrange(N_CLASSES)
        examples.append(Example(" ".join(text), f"topic {number}"))
    return examples


def ours(task: Classifier, train: list[Example], held_out: list[Example]) -> float:
    return evaluate(task, train, held_out).scores["TF-IDF"]["accuracy"]


def peer(task: Classifier, train: list[Example], held_out: list[Example]) -> float:
    """The same work, with scikit-learn's own vectoriser and its default settings."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import classification_report
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    gold = [example.label for example in held_out]
    classification_report(gold, task.predict(held_out), zero_division=0)
    pipeline = make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 4)), LinearSVC())
    pipeline.fit([example.text for example in train], [example.label for example in train])
    return accuracy(pipeline.predict([example.text for example in held_out]), gold)


def measure(method: str, language: str) -> dict[str, float]:
    examples = tickets(language)
    task = Classifier.new(sorted({str(example.label) for example in examples}), BERT_TINY)
    cut = len(examples) // 5
    run = {"ours": ours, "peer": peer}[method]
    scores = []
    taken = seconds(lambda: scores.append(run(task, examples[cut:], examples[:cut])))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts KiB
    return {"seconds": taken, "GB": peak, "accuracy": scores[0]}


def in_a_new_process(method: str, language: str) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.evaluation", method, language]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def described(runs: list[dict[str, float]]) -> str:
    taken = median(run["seconds"] for run in runs)
    peak = max(run["GB"] for run in runs)
    return f"{taken:.0f} s, {peak:.2f} GB, {runs[0]['accuracy']:.3f}"


def main() -> None:
    rows = []
    for language in LANGUAGES:
        own_runs = [in_a_new_process("ours", language) for _ in range(ROUNDS)]
        peer_run = in_a_new_process("peer", language)  # only once, because it takes minutes
        own_times = [run["seconds"] for run in own_runs]
        speed = ratio([peer_run["seconds"]] * ROUNDS, own_times, 1)
        rows.append([language, described(own_runs), described([peer_run]), speed])
    header = [
        f"{N_ROWS:,} rows of {N_CLASSES} classes",
        "`evaluate`: time, peak memory, accuracy of TF-IDF",
        "scikit-learn's pipeline",
        "Ratio of times",
    ]
    publish("evaluation", table(header, rows))


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(*sys.argv[1:])))
    else:
        main()
