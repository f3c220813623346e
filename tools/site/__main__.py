"""Record the explorers, export the models, and build the static site in build/site."""

import argparse
import shutil
from collections.abc import Sequence
from pathlib import Path

from course_utils.language import languages
from tools.colab.addresses import REPOSITORY, checked_repository
from tools.colab.edition import write_editions
from tools.language import in_language
from tools.paths import ROOT
from tools.site.formulas import write_font
from tools.site.models.building import copy_models, prepare_models
from tools.site.models.catalogue import MODELS
from tools.site.own_text import write_own_text
from tools.site.pages import Edition
from tools.site.recording.runs import CHAPTERS, record_chapters
from tools.site.serving import SITE
from tools.site.slides.library import write_library
from tools.site.whole_model import write_examples
from widgets.framework.board import one_module, one_stylesheet

RECORDINGS = SITE.with_name("recordings")
EXPORTS = SITE.with_name("models")


def build(chapters: Sequence[str], repository: str) -> None:
    """The explorers of other chapters stay pictures."""
    shutil.rmtree(SITE, ignore_errors=True)
    shutil.copytree(Path(__file__).parent / "static", SITE / "static")
    (SITE / "static" / "charts.js").write_text(one_module(), "utf-8")
    (SITE / "static" / "board.css").write_text(one_stylesheet(), "utf-8")
    shutil.copytree(ROOT / "docs" / "images", SITE / "docs" / "images")
    shutil.copy(ROOT / "LICENSE", SITE / "LICENSE.txt")
    for chapter in chapters:
        for folder in RECORDINGS.glob(f"{chapter}/*/"):
            shutil.copytree(folder, SITE / "recordings" / folder.name)
    write_library(SITE)
    write_examples(SITE)
    write_own_text(SITE)

    if repository:  # without one, they could not install the course
        write_editions(SITE / "colab", repository)

    editions = []
    for language in languages():
        with in_language(language):
            editions.append(Edition(language, SITE, repository))
    for edition in editions:
        with in_language(edition.language):
            edition.write([other for other in editions if other is not edition])
    bodies = "".join(page.body for edition in editions for page in edition.chapters)
    write_font(bodies, SITE / "static" / "formulas.woff")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.site", description=__doc__)
    parser.add_argument(
        "--live",
        nargs="*",
        choices=CHAPTERS,
        default=CHAPTERS,
        metavar="CHAPTER",
        help="record only these chapters, such as 01 or 11b. With none, nothing is recorded",
    )
    parser.add_argument(
        "--models",
        nargs="*",
        choices=list(MODELS),
        help="the models that readers can run. By default all, or with --live only bert-tiny",
    )
    parser.add_argument("--workers", type=int, default=2, help="chapters or models at once")
    parser.add_argument(
        "--repository",
        type=checked_repository,
        default=REPOSITORY or None,
        help="the address from which readers clone, and from which Colab installs",
    )
    options = parser.parse_args()
    by_default = list(MODELS) if options.live == CHAPTERS else ["bert-tiny"]
    models = by_default if options.models is None else list(dict.fromkeys(options.models))
    prepare_models(models, EXPORTS, options.workers)
    record_chapters(options.live, RECORDINGS, options.workers)
    build(options.live, options.repository or "")
    copy_models(models, EXPORTS, SITE / "models")
    megabytes = sum(path.stat().st_size for path in SITE.rglob("*") if path.is_file()) / 1e6
    command = "python -m http.server -b 127.0.0.1 -d build/site"
    print(f"build/site has {megabytes:.0f} MB. To see it: {command}")


if __name__ == "__main__":
    main()
