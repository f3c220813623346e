"""The Markdown and the code of one file, as HTML. Whatever is too wide scrolls by itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from tools.paths import ROOT
from tools.site.addresses import link_on_the_site
from tools.site.definitions import Definitions
from tools.site.formulas import as_mathml
from tools.site.pictures import illustration

SCROLLING = '<div class="scrolling" tabindex="0">'  # with the focus, the arrow keys scroll it


@dataclass
class Section:
    """A heading and its prose, for the list of contents and for search."""

    level: int
    heading: str
    anchor: str
    text: str = ""


def code_block(code: str, language: str, dimmed: Sequence[int] = ()) -> str:
    """`dimmed` has the numbers of the lines that should recede."""
    formatter = HtmlFormatter(nowrap=True, hl_lines=list(dimmed))
    lexer = get_lexer_by_name(language or "text", stripnl=False)
    coloured = highlight(code, lexer, formatter).replace('class="hll"', 'class="dimmed"')
    return f'<pre class="code" tabindex="0"><code>{coloured.rstrip()}</code></pre>\n'


class Markup:
    """It renders the cells of one file in turn, and collects their sections."""

    def __init__(
        self, source: str, language: str, definitions: Definitions | None = None, page: str = ""
    ) -> None:
        """`page` is the address at which the HTML will stand, if that is not the file's own."""
        self._page = page
        self._source, self._language, self._definitions = source, language, definitions
        self.sections: list[Section] = []
        self._parser = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin)
        rules = self._parser.renderer.rules  # type: ignore[attr-defined]
        rules["fence"] = lambda tokens, i, *_: code_block(tokens[i].content, tokens[i].info)
        rules["math_inline"] = lambda tokens, i, *_: as_mathml(tokens[i].content, False)
        rules["math_block"] = lambda tokens, i, *_: (
            f"{SCROLLING}{as_mathml(tokens[i].content, True)}</div>\n"
        )
        rules["table_open"] = lambda *_: f"{SCROLLING}<table>\n"
        rules["table_close"] = lambda *_: "</table></div>\n"
        rules["image"] = self._image

    def render(self, markdown: str) -> str:
        tokens = self._parser.parse(markdown)
        for before, token in zip(tokens, tokens[1:]):
            if token.type != "inline":
                continue
            if before.type == "heading_open":
                self._start_section(before, _plain_text(token))
            elif self.sections:
                self.sections[-1].text += _plain_text(token) + " "
            for child in token.children or []:
                if child.type == "link_open":
                    child.attrs["href"] = self._link(child.attrs["href"])
            if self._definitions is not None and before.type == "paragraph_open":
                self._definitions.mark_in_prose(token)
        return str(self._parser.renderer.render(tokens, self._parser.options, {}))

    def render_line(self, markdown: str) -> str:
        """With no paragraph around it. It is no part of a section, and no term in it is marked."""
        return str(self._parser.renderInline(markdown))

    def _start_section(self, opening: Token, heading: str) -> None:
        """The anchor is the one that GitHub makes, so the docs' links work in both places."""
        anchor = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        if any(section.anchor == anchor for section in self.sections):
            anchor += f"-{len(self.sections)}"
        opening.attrs["id"] = anchor
        self.sections.append(Section(int(opening.tag[1]), heading, anchor))

    def _link(self, link: Any) -> str:
        return link_on_the_site(link, self._source, self._language, self._page)

    def _image(self, tokens: list[Token], i: int, *_: Any) -> str:
        link = str(tokens[i].attrs["src"])
        file = (ROOT / self._source).parent / link
        return illustration(file, self._link(link), _plain_text(tokens[i]))


def _plain_text(inline: Token) -> str:
    pieces = []
    for child in inline.children or []:
        if child.type in ("text", "text_special", "code_inline"):
            pieces.append(child.content)
        elif child.type == "softbreak" or child.content == "<br>":
            pieces.append(" ")
        elif child.type == "math_inline":
            pieces.append(re.sub("<[^>]*>", "", as_mathml(child.content, False)))
    return "".join(pieces)
