"""A block as pieces of HTML, between which a slide may end, and about how tall each is.

The sizes follow static/slides/deck.css, in the pixels of a slide of 1280 by 720. They need not be
exact, because fit.js makes a slide's type a little smaller if a reader's fonts need more room.
"""

import math
import re
import unicodedata
from dataclasses import dataclass
from html import unescape

from tools.site.markup import Markup
from tools.site.slides.blocks import Block, items, sentences

WIDTH, HEIGHT = 1152, 540  # under the heading
LINE, GAP, LETTERS = 43, 18, 72  # of prose: a line, the space after a piece, the letters in a line
LINES_PRINTED, TABLE_HEIGHT = 16, 440  # the most in one piece
SHORT_LIST = 360  # pixels
LONG_FORMULA = 48  # symbols. A longer one is cut at its wide spaces
# A browser may end a line after a formula, and so begin the next with a comma or a Korean particle.
FORMULA_AND_MARK = re.compile(r"<math>(?:(?!</math>).)*</math>[^\s<]+")


@dataclass(frozen=True)
class Piece:
    kind: str  # "text", "picture" or "display"
    html: str
    height: float
    leads_in: bool = False  # it stays on one slide with the next piece


def pieces_of(block: Block, markup: Markup) -> list[Piece]:
    match block.kind:
        case "paragraph" | "predict":
            return [_sentence(markup.render(each), block.kind) for each in sentences(block.text)]
        case "list":
            return _list([_text(markup.render(item), "item") for item in items(block.text)])
        case "choices":
            return [_text(markup.render(block.text), "small", size=0.85)]
        case "listing":
            return _printed(
                re.sub("</?(pre|code)[^>]*>", "", markup.render(block.text)).strip(), "code"
            )
        case "headline":
            return [_text(markup.render(block.text), "headline", size=1.4)]
        case "summary":
            return [_text(f"<p>{block.text}</p>", "asks", size=1.25)]
        case "asked":
            return [_text(f"<p>{block.text}</p>", "asked", size=0.85)]
        case "verdict":
            return [_text(markup.render(block.text), "verdict")]
        case "formula":
            return [_formula(html) for html in _formula_lines(block.text, markup)]
        case "table":
            return _table(markup.render(block.text))
        case "diagram":
            return [_diagram(markup.render(block.text).strip()[len("<p>") : -len("</p>")])]
        case "chart":
            return [_picture(block.text)]
        case "explorer":
            is_still = block.text.startswith("<a ")  # the build has not recorded it
            html = f'<div class="still">{block.text}</div>' if is_still else block.text
            return [Piece("display", _unlinked(html), HEIGHT)]
        case "printed" if not block.text:
            return []
        case "printed" if printed := re.fullmatch(r"(?s)<pre [^>]*>(.*)</pre>", block.text):
            return _printed(printed[1], "output")
        case "printed" if "<tbody>" in block.text:
            footnote = block.text.partition("</table></div>")[2].strip()
            return _table(block.text) + ([_text(footnote, "small", size=0.85)] if footnote else [])
    html = block.text if block.kind == "printed" else markup.render(block.text)
    return [_text(html, "plain")]


def letters(html: str) -> int:
    """The width of its text, where a Korean syllable counts as two letters."""
    text = unescape(re.sub(r"<[^>]*>", "", html)).strip()
    return len(text) + sum(unicodedata.east_asian_width(each) == "W" for each in text)


def _sentence(html: str, kind: str) -> Piece:
    if kind == "predict" and "?" in html:
        return _text(html, "asks", size=1.25)
    return _text(html, "point")


def _text(html: str, name: str, size: float = 1) -> Piece:
    n_lines = sum(math.ceil(letters(line) * size / LETTERS) for line in html.split("\n"))
    leads_in = html.rstrip().endswith(":</p>") or name == "asked"
    html = FORMULA_AND_MARK.sub(r'<span class="unbroken">\g<0></span>', html)
    return Piece("text", f'<div class="{name}">{html}</div>', n_lines * LINE * size + GAP, leads_in)


def _list(points: list[Piece]) -> list[Piece]:
    """A short list stays on one slide."""
    height = sum(point.height for point in points)
    whole = Piece("display", "".join(point.html for point in points), height)
    return [whole] if height <= SHORT_LIST else points


def _picture(html: str) -> Piece:
    """It may shrink to make room for text, to about its size in the chapter."""
    [(width, height)] = re.findall(r'width="(\d+)" height="(\d+)"', html)
    smallest = min(int(height) * 1.15, HEIGHT - 2 * LINE - GAP)
    style = f"--full: {int(height) * WIDTH // int(width)}px; --least: {int(smallest * 0.87)}px"
    return Piece(
        "picture", f'<div class="figure" style="{style}">{_unlinked(html)}</div>', smallest
    )


def _diagram(html: str) -> Piece:
    """It has a slide to itself, with its description as a caption."""
    [description] = re.findall(r'alt="([^"]*)"', html)
    caption = f'<div class="caption"><p>{description.removesuffix(".")}.</p></div>'
    return Piece("display", _picture(html).html + caption, HEIGHT)


def _unlinked(html: str) -> str:
    """On a slide, a picture is already as large as it can be."""
    link = r'<a class="picture" href="[^"]*">(<picture>.*?</picture>).*?</a>'
    return re.sub(link, r'<div class="picture">\1</div>', html)


def _formula_lines(markdown: str, markup: Markup) -> list[str]:
    whole = markup.render(markdown)
    if letters(whole) <= LONG_FORMULA or r"\begin" in markdown:
        return [whole]
    parts = re.split(r"(?:\\qquad\s*)+", markdown.strip("$\n"))
    return ["".join(markup.render(f"$${part}$$") for part in parts)]


def _formula(html: str) -> Piece:
    height = 75 * html.count("<math") + 45 * html.count("<mtr")
    for line in html.split("<math")[1:]:
        height += 45 * bool(re.search("<mfrac|<munder", line))
    return Piece("display", html, height + GAP)


def _table(html: str) -> list[Piece]:
    """A long table is cut between its rows, and each part has the head."""
    head, body = html.split("<tbody>")
    rows = re.findall(r"(?s)<tr>.*?</tr>", head + body)
    widths = [
        [letters(cell) for cell in re.findall(r"(?s)<t[hd]\b.*?</t[hd]>", row)] for row in rows
    ]
    longest = [max(column) + 3 for column in zip(*widths)]
    squeeze = min(1, 1.25 * LETTERS / sum(longest))
    room = [max(12, each * squeeze - 3) for each in longest]
    heights = [16 + 34 * max(math.ceil(n / r) for n, r in zip(row, room)) for row in widths]

    n_parts = math.ceil(sum(heights[1:]) / (TABLE_HEIGHT - heights[0]))
    size = math.ceil((len(rows) - 1) / n_parts)
    return [
        Piece(
            "display",
            f"{head}<tbody>{''.join(rows[start : start + size])}</tbody></table></div>",
            heights[0] + sum(heights[start : start + size]) + GAP,
        )
        for start in range(1, len(rows), size)
    ]


def _printed(text: str, name: str) -> list[Piece]:
    """Short lines get larger type. Lines that are too long for the smallest type are wrapped."""
    lines = text.split("\n")
    font = min(28, max(20, (WIDTH - 48) // (0.61 * max(map(letters, lines)))))
    font = font if len(lines) <= 8 else min(font, 22)
    n_rows = [math.ceil(0.61 * font * letters(line) / (WIDTH - 48)) or 1 for line in lines]
    size = math.ceil(len(lines) / math.ceil(sum(n_rows) / LINES_PRINTED))
    pieces = []
    for start in range(0, len(lines), size):
        part = "\n".join(lines[start : start + size]).strip("\n")
        html = f'<pre class="{name}" style="--font: {font:.0f}">{part}</pre>'
        height = 1.3 * font * sum(n_rows[start : start + size]) + 24 + GAP
        pieces.append(Piece("display", html, height, leads_in=name == "code"))
    return pieces
