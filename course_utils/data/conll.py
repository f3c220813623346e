"""A learner's own tagged words, in the layouts of CoNLL: a word on each line, with its tag."""

import re
import unicodedata
from pathlib import Path

from course_utils.data.examples import TaggedSentence
from course_utils.data.tables.table import Row
from course_utils.data.tagged_text import to_bio
from course_utils.data.text_files import read_text
from course_utils.language import all_of, say

Sentence = list[Row]

_TAG = re.compile(r"O|[BIESLU]-[^\s\x00-\x1f]+")
# CoNLL-2003 also marks phrases, with tags of the same form as those of names.
PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}


def read_conll(
    path: str | Path,
    encoding: str = "utf-8-sig",
    *,
    word_column: int | None = None,
    tag_column: int | None = None,
) -> list[TaggedSentence]:
    """The sentences of a file of up to 20 MB, with BIO tags. A blank line ends each sentence.

    The file may have any number of columns, and its tags may be IOB1, BIO, BIOES or BILOU. The two
    columns are found from their contents, unless you give their places, counting from 0.
    """
    sentences = _sentences(read_text(path, encoding))
    if not sentences:
        raise ValueError(say("{path} holds no sentences.", path=path))
    rows = [row for sentence in sentences for row in sentence]
    width = len(rows[0].cells)
    for row in rows:
        if len(row.cells) != width or width < 2:
            raise ValueError(
                say(
                    "{path}, line {number}: expected {max} columns, with a word and its tag, and "
                    "found {n_cells}: {cells}. Put tabs between the columns.",
                    path=path,
                    number=row.number,
                    max=max(width, 2),
                    n_cells=len(row.cells),
                    cells=str(row.cells)[:80],
                )
            )
    for name, place in [("word_column", word_column), ("tag_column", tag_column)]:
        if place is not None and not -width <= place < width:
            raise ValueError(
                say(
                    "{path} has {width} columns, from 0, so {name} cannot be {place}.",
                    path=path,
                    width=width,
                    name=name,
                    place=place,
                )
            )

    if tag_column is None:
        tag_column = _find_tags(path, rows, None if word_column is None else word_column % width)
    if word_column is None:
        word_column = _find_words(sentences, tag_column % width)
    if word_column % width == tag_column % width:
        raise ValueError(
            say(
                "{roles} are the same column of {path}. Choose one for each.",
                roles=all_of(["word_column", "tag_column"]),
                path=path,
            )
        )
    for row in rows:
        if not _TAG.fullmatch(row.cells[tag_column]):
            raise ValueError(
                say(
                    "{path}, line {number}: {cells!r} is not a tag. A tag is O, or B-, I-, E-, "
                    "S-, L- or U- with a kind of name, such as B-PER.",
                    path=path,
                    number=row.number,
                    cells=row.cells[tag_column][:40],
                )
            )

    tagged = []
    for sentence in sentences:
        words = [row.cells[word_column] for row in sentence]
        tags = [row.cells[tag_column] for row in sentence]
        tagged.append(TaggedSentence(words, to_bio(tags)))
    return tagged


def _sentences(text: str) -> list[Sentence]:
    sentences: list[Sentence] = [[]]
    lines = unicodedata.normalize("NFC", text).split("\n")
    for number, line in enumerate(lines, start=1):
        cells = _cells_of(line)
        if not cells or cells[0] == "-DOCSTART-":
            sentences.append([])
        elif sentences[-1] or not _is_comment(line, cells):  # comments stand above a sentence
            sentences[-1].append(Row(number, cells))
    return [sentence for sentence in sentences if sentence]


def _cells_of(line: str) -> list[str]:
    if not line.strip():
        return []
    if "\t" not in line:
        return re.split(" +", line.strip(" "))
    cells = re.split(r" *\t[ \t]*", line.strip(" \t"))
    # A spreadsheet saves the word " as """", and 1,000 as "1,000".
    for place, cell in enumerate(cells):
        if re.fullmatch(r'"([^"]|"")+"', cell) and re.search('[",]', cell[1:-1]):
            cells[place] = cell[1:-1].replace('""', '"')
    return cells


def _is_comment(line: str, cells: list[str]) -> bool:
    """`# text = Hello` is a comment. `#seoul B-LOC` and `# O` are words with their tags."""
    if re.match(r"#+ *[\w.]+( \w+)? += ", line):
        return True
    has_tag = any(_TAG.fullmatch(cell) for cell in cells[1:])
    return re.match(r"#+(\s|$)", line) is not None and not has_tag


def _find_tags(path: str | Path, rows: list[Row], word_column: int | None) -> int:
    """The column in which most cells are tags. Its other cells are reported later."""
    width = len(rows[0].cells)
    places = [place for place in range(width) if place != word_column]
    tags_in = {place: [row.cells[place] for row in rows] for place in places}
    tags_in = {place: list(filter(_TAG.fullmatch, cells)) for place, cells in tags_in.items()}
    candidates = [place for place in places if len(tags_in[place]) > len(rows) / 2]
    if not candidates:
        return max(reversed(places), key=lambda place: len(tags_in[place]))

    kinds_in = {place: {tag[2:] for tag in tags_in[place]} - {""} for place in candidates}
    not_phrases = [place for place in candidates if not kinds_in[place] & PHRASES]
    candidates = not_phrases or candidates
    if len(candidates) > 1:
        raise ValueError(
            say(
                "{path} has several columns of tags. Counting from 0, each with its kinds of name, "
                "they are {columns}. Choose from them, with tag_column=.",
                path=path,
                columns={place: sorted(kinds_in[place])[:5] for place in candidates},
            )
        )
    return candidates[0]


def _find_words(sentences: list[Sentence], tag_column: int) -> int:
    """The first column that holds neither the tags, nor word numbers, nor a sentence's name."""
    places = [place for place in range(len(sentences[0][0].cells)) if place != tag_column]
    longer = [sentence for sentence in sentences if len(sentence) > 1]
    for place in places:
        is_counter = all(row.cells[place].isdigit() for sentence in sentences for row in sentence)
        varies = any(len({row.cells[place] for row in sentence}) > 1 for sentence in longer)
        if not is_counter and (varies or not longer):
            return place
    return places[0]
