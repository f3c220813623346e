"""The rules that choose what a deck shows. Prose that they do not choose becomes the notes."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from course_utils.language import say
from tools.site.slides.blocks import Block, cut, items, opened, sentences

OPENING, LEAD_IN, COMMENT = 4, 2, 2  # the most sentences that a paragraph gives in each role
BOLD = re.compile(r"\*\*(.+?)\*\*")
WORKED_SUM = re.compile(r"\d[^$=]*(?:=|\\approx) *[-−(]*\d")


@dataclass
class Idea:
    """One slide, or several if it is long."""

    kind: str
    heading: str  # Markdown. Without one, it has the section's
    section: str
    cell: str
    shown: list[Block]
    notes: list[Block] = field(default_factory=list)
    things_to_try: list[str] = field(default_factory=list)  # of an explorer


def ideas_of(blocks: list[Block], terms: Collection[str], added: Collection[str] = ()) -> list[Idea]:
    """`terms` are those that the chapter introduces. The cells in `added` are shown whole."""
    sections: list[tuple[str, list[Block]]] = [("", [])]
    for block in blocks:
        if block.kind == "heading":
            sections.append((block.text.lstrip("# "), []))
        else:
            sections[-1][1].append(block)

    ideas = []
    for heading, members in sections:
        if heading == say("Sources"):  # a paragraph after the list leads to the next chapter
            ideas += [_closing(block) for block in members if block.kind == "paragraph"]
        elif heading != say("Terms"):
            ideas += _Section(heading, members, terms, added).ideas
    return ideas


class _Section:
    """Takes the blocks under one heading from the front, an idea at a time."""

    def __init__(
        self, heading: str, blocks: list[Block], terms: Collection[str], added: Collection[str]
    ) -> None:
        self._heading, self._rest, self._added = heading, list(blocks), added
        self._terms = {term.lower() for term in terms}
        self._first = blocks[0] if blocks else None
        self._unplaced: list[Block] = []  # notes that came before the first idea
        self.ideas: list[Idea] = []
        while self._rest:
            self._take(self._rest.pop(0))

    def _take(self, block: Block) -> None:
        match block.kind:
            case "paragraph":
                self._paragraph(block)
            case "formula" | "table" | "list":
                self._display([], block)
            case "diagram":
                caption = Block("caption", block.text[2:].split("](")[0], block.cell)
                self._add("diagram", "", [block, caption])
            case "quote":
                self._quote(block)
            case "predict":
                self._prediction(block)
            case "fold":
                self._fold(block)
            case "explorer":
                self._explorer(block)
            case "chart" | "printed" if block.kind == "chart" or block.cell in self._added:
                comment = self._next("paragraph")
                shown = [block, *(_some(each, slice(COMMENT)) for each in comment)]
                self._add("result", "", shown, comment)
            case "listing" if block.cell in self._added:
                self._add("points", "", [block])

    def _paragraph(self, block: Block) -> None:
        following = self._rest[0].kind if self._rest else ""
        terms = [bold for bold in BOLD.findall(block.text) if self._is_term(bold)]
        is_by_hand = _is_by_hand(block.text)
        is_whole = is_by_hand or bool(terms) or block.cell in self._added
        heading = say("By hand") if is_by_hand else _capitalised(" · ".join(terms[:2]))

        if not self._heading and (asked := _bold_question(block)):
            self._add("question", say("The question"), asked, [block])
        elif following in ("formula", "table", "list"):
            lead_in = block if is_whole else _some(block, slice(-LEAD_IN, None))
            self._display([lead_in], self._rest.pop(0), heading, [block])
        elif following == "fold" and _is_answer(self._rest[0]):
            self._add("ask", say("Question"), [block])
        elif following == "explorer" or "](my_transformer/" in block.text:
            self._note(block)
        elif following == "predict" or is_whole:
            self._add("points", heading, [block])
        elif block is self._first and self._heading:
            self._add("points", "", [_some(block, slice(OPENING))], [block])
        else:
            self._note(block)

    def _display(
        self, shown: list[Block], block: Block, heading: str = "", notes: Collection[Block] = ()
    ) -> None:
        """A formula, a table or a list, after the sentences that introduce it."""
        ahead = [each.kind for each in self._rest[:2]]
        if block.kind == "list" and (ahead[:1] == ["explorer"] or ahead == ["paragraph", "explorer"]):
            self._add("try", say("Things to try"), [block], notes)
            return
        shown = [*shown, block]
        while block.kind == "formula" and (more := self._next("formula")):
            shown += more
        self._add("points", heading, shown, notes)

        # The paragraph after a formula says what its symbols are, unless it has a job of its own.
        ahead = [each.kind for each in self._rest[:2]]
        if block.kind == "formula" and ahead[:1] == ["paragraph"]:
            text = self._rest[0].text
            has_a_job = ahead[-1] in ("formula", "table", "list", "predict") or _is_by_hand(text)
            if "$" in text and not has_a_job and not any(map(self._is_term, BOLD.findall(text))):
                shown.append(_some(self._rest[0], slice(COMMENT)))
                self._note(self._rest.pop(0))

    def _quote(self, block: Block) -> None:
        text = re.sub(r"(?m)^> ?", "", block.text)
        if name := BOLD.match(text):
            self._add("aside", name[1].rstrip("."), cut(text[name.end() :].strip(), block.cell))
        else:
            self._add("points", "", cut(text, block.cell))

    def _prediction(self, block: Block) -> None:
        """Its answer is the next outputs, and the paragraph after them."""
        asked = [block]
        while self._rest and self._rest[0].cell == block.cell:
            asked.append(self._rest.pop(0))
        self._add("predict", say("Predict.").rstrip("."), asked)

        passed = []
        while self._rest and not self._rest[0].is_output:
            passed.append(self._rest.pop(0))
        if not self._rest:
            raise ValueError(f"The prediction in the cell {block.cell} has no output to answer it.")
        shown = []
        while self._rest and self._rest[0].is_output:
            shown.append(self._rest.pop(0))
        notes = [each for each in passed if each.kind == "paragraph"]
        self._add("answer", say("Answer"), [*shown, *self._next("paragraph")], notes)

    def _fold(self, block: Block) -> None:
        summary, hidden = opened(block)
        if summary.endswith(("?", ".")):
            self._add("ask", say("Question"), [Block("summary", summary, block.cell)])
            self._add("answer", say("Answer"), [Block("asked", summary, block.cell), *hidden])
        elif _is_answer(block):
            self._add("answer", say("Answer"), hidden)
        else:
            self._add("answer", summary, hidden)

    def _explorer(self, block: Block) -> None:
        before = self.ideas[-1] if self.ideas else None
        self._add("explorer", say("Explore"), [block])
        if before is not None and before.kind == "try":
            self.ideas[-1].things_to_try = items(before.shown[0].text)
            answers = [each for each in self._rest[:1] if each.kind == "fold"]
            self.ideas[-1].notes += [each for fold in answers for each in opened(fold)[1]]

    def _next(self, kind: str) -> list[Block]:
        """Takes the next block, if it is of this kind."""
        return [self._rest.pop(0)] if self._rest and self._rest[0].kind == kind else []

    def _add(self, kind: str, heading: str, shown: list[Block], notes: Collection[Block] = ()) -> None:
        notes = [*self._unplaced, *(each for each in notes if each not in shown)]
        self._unplaced = []
        self.ideas.append(Idea(kind, heading, self._heading, shown[0].cell, shown, notes))

    def _note(self, block: Block) -> None:
        (self.ideas[-1].notes if self.ideas else self._unplaced).append(block)

    def _is_term(self, bold: str) -> bool:
        return bool({bold.lower(), bold.lower().removesuffix("s")} & self._terms)


def _some(paragraph: Block, which: slice) -> Block:
    return replace(paragraph, text=" ".join(sentences(paragraph.text)[which]))


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _is_by_hand(paragraph: str) -> bool:
    """It has numbers, and either says that it is by hand or works out a sum."""
    says_so = say("by hand") in paragraph.lower() and re.search(r"\d", paragraph)
    return bool(says_so) or any(map(WORKED_SUM.search, paragraph.split("$")[1::2]))


def _is_answer(fold: Block) -> bool:
    """Its summary only says that it holds an answer, so the question stands before it."""
    return opened(fold)[0] == say("Answer")


def _bold_question(paragraph: Block) -> list[Block]:
    """The sentences that lead to the question in bold, and that question. Or nothing."""
    found = sentences(paragraph.text)
    for place, sentence in enumerate(found):
        if "?**" in sentence:
            before = [replace(paragraph, text=" ".join(found[:place]))] if place else []
            return [*before, Block("headline", sentence, paragraph.cell)]
    return []


def _closing(block: Block) -> Idea:
    name = BOLD.match(block.text)
    text = block.text[name.end() :].strip() if name else block.text
    return Idea("points", name[1].rstrip(".") if name else "", "", block.cell, cut(text, block.cell))
