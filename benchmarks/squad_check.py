"""An outside check of our BERT, span decoding and metric together, on all of SQuAD's dev set."""

from benchmarks.results import publish, table
from course_utils.data import load_dataset
from course_utils.models.catalogue import DISTILBERT_SQUAD
from course_utils.training import Reader

PUBLISHED_F1 = 87.1  # from the model card


def main() -> None:
    data = load_dataset("squad")
    questions = data.train + data.held_out  # this model was trained on none of them
    scores = Reader.fully_trained(DISTILBERT_SQUAD).score(questions)
    ours = [f"{100 * scores[name]:.1f}" for name in ("exact match", "F1")]
    header = ["Model", "Questions", "Exact match", "F1", "Published F1"]
    publish(
        "squad", table(header, [[DISTILBERT_SQUAD, f"{len(questions):,}", *ours, PUBLISHED_F1]])
    )


if __name__ == "__main__":
    main()
