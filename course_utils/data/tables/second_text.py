"""A table of pairs is never read as single texts, unless the learner says so."""

import json
import re

from course_utils.data.tables.columns import MAX_SHOWN, Columns
from course_utils.data.tables.table import Table, Unreadable, mostly_different, mostly_sentences
from course_utils.language import any_of, say

# The names that datasets of pairs give to their texts.
NAME_IN_A_PAIR = re.compile(
    r"(text.)?pair|premise|hypothesis|가설|전제|(text|sentence|question|문장).?[12ab]"
)
# Under these may also be classes, such as yes and no. Then the cells repeat.
NAME_OF_A_TEXT = re.compile("question|answer|query|passage|context|response|질문|답변|지문|응답")


def settle_second_text(table: Table, columns: Columns, pairs_allowed: bool) -> None:
    """Take the column named "pair", or ask about one that is plainly a second text."""
    candidates = []
    for place, name in enumerate(columns.tidy_names[:MAX_SHOWN]):
        if place in columns.place_of.values():
            continue
        cells = ["" if isinstance(cell, Unreadable) else cell for cell in columns.sample(place)]
        is_filled = any(row.cell(place) for row in columns.below)
        is_named = NAME_IN_A_PAIR.fullmatch(name) or (
            NAME_OF_A_TEXT.fullmatch(name) and mostly_different(cells)
        )
        if mostly_sentences(cells) or (is_filled and is_named):
            candidates.append(place)
    if not candidates:
        return

    named_pair = [place for place in candidates if columns.tidy_names[place] == "pair"]
    if pairs_allowed and len(named_pair) == 1:
        columns.place_of["pair"] = named_pair[0]
        return
    arguments = [json.dumps(columns.argument_for(each), ensure_ascii=False) for each in candidates]
    if pairs_allowed:
        raise ValueError(
            say(
                "{path} seems to have a second text in each row. Pass {choices} to read pairs, or "
                'pair_column="" to read one text.',
                path=table.path,
                choices=any_of("pair_column=" + argument for argument in arguments),
            )
        )
    raise ValueError(
        say(
            "{path} seems to have a second text in the column {column}, and this model was trained "
            'on single texts. Use a model of pairs, or pass pair_column="" to leave that column '
            "unread.",
            path=table.path,
            column=arguments[0],
        )
    )
