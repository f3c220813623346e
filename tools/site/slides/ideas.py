"""The rules that choose what a deck shows. Prose that they do not choose becomes the notes."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from course_utils.language import say
from tools.site.slides.blocks import Block, cut, items, opened, rows, sentences

OPENING, COMMENT = 4, 2  # the most sentences that a paragraph gives in each role
DISPLAYS = ("formula", "table", "list")
BOLD = re.compile(r"\*\*(.+?)\*\*")
ABOUT_THE_NOTEBOOK = re.compile(r"`load_part`|`check_part`|my_transformer/")
TO_THE_READER = re.compile(r"\*[^*]+\*")  # a paragraph in italics, such as where to take a break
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
    task: str = ""  # the paragraph that introduces an explorer, if it has no things to try


def ideas_of(
    blocks: list[Block], terms: Collection[str], added: Collection[str] = ()
) -> list[Idea]:
    """`terms` are those that the chapter introduces. The cells in `added` are shown whole."""
    sections: list[tuple[str, list[Block]]] = [("", [])]
    for block in blocks:
        if block.kind == "heading":
            sections.append((block.text.lstrip("# "), []))
        elif not TO_THE_READER.fullmatch(block.text):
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
        self._blocks, self._first = blocks, blocks[0] if blocks else None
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
                self._add("diagram", "", [block])
            case "quote":
                self._quote(block)
            case "predict":
                self._prediction(block)
            case "fold":
                self._fold(block)
            case "explorer":
                self._explorer(block)
            case "chart" | "printed" if block.kind == "chart" or block.cell in self._added:
                self._result(block)
            case "listing" if block.cell in self._added or self._is_announced(block):
                self._show("points", [block])

    def _paragraph(self, block: Block) -> None:
        following = self._rest[0].kind if self._rest else ""
        terms = self._terms_in(block)
        is_by_hand = _is_by_hand(block.text)
        heading = _capitalised(" · ".join(terms[:2])) or (say("By hand") if is_by_hand else "")

        if not self._heading and (asked := _bold_question(block)):
            self._add("question", say("The question"), asked, [block])
        elif following in DISPLAYS:
            self._display([block], self._rest.pop(0), heading)
        elif block.cell in self._added:
            self._add("points", heading, [block])
        elif following == "explorer" or (ABOUT_THE_NOTEBOOK.search(block.text) and not terms):
            self._note(block)
        elif self._has_its_own_slide(block):
            self._add("points", heading, [block])
        elif block is self._first and not self._is_only_an_explorer():
            self._add("points", "", [_some(block, slice(OPENING))], [block])
        else:
            self._note(block)

    def _display(self, shown: list[Block], block: Block, heading: str = "") -> None:
        """A formula, a table or a list, after the sentences that introduce it."""
        ahead = [each.kind for each in self._rest[:2]]
        if block.kind == "list" and (
            ahead[:1] == ["explorer"] or ahead == ["paragraph", "explorer"]
        ):
            self._add("try", say("Things to try"), [block], shown)
            return
        shown = [*shown, block]
        while block.kind == "formula" and (more := self._next("formula")):
            shown += more
        self._add("points", heading, shown)
        if block.kind == "formula":
            self._go_on_after_formula(self.ideas[-1])

    def _go_on_after_formula(self, idea: Idea) -> None:
        """The next paragraph gives its symbols or its numbers, unless it has a job of its own."""
        ahead = [each.kind for each in self._rest[:2]]
        if ahead[:1] != ["paragraph"] or ahead[-1] in (*DISPLAYS, "predict"):
            return
        paragraph = self._rest[0]
        if "$" in paragraph.text and not self._terms_in(paragraph):
            is_by_hand = _is_by_hand(paragraph.text)
            idea.shown.append(paragraph if is_by_hand else _some(paragraph, slice(COMMENT)))
            idea.notes += [each for each in self._next("paragraph") if each not in idea.shown]

    def _result(self, block: Block) -> None:
        """The paragraph after an output speaks of it, unless it has a display to introduce."""
        introduces = any(each.kind in DISPLAYS for each in self._rest[1:2])
        if block.kind == "printed" and self._rest and self._rest[0].cell not in self._added:
            introduces |= self._has_its_own_slide(self._rest[0])
        comment = [] if introduces else self._next("paragraph")
        shown = [
            each if each.cell in self._added else _some(each, slice(COMMENT)) for each in comment
        ]
        self._show("result", [block, *shown], comment)

    def _quote(self, block: Block) -> None:
        text = re.sub(r"(?m)^> ?", "", block.text)
        if name := BOLD.match(text):
            self._add("aside", name[1].rstrip("."), cut(text[name.end() :].strip(), block.cell))
        else:
            self._add("points", "", cut(text, block.cell))

    def _prediction(self, block: Block) -> None:
        """Its answer is the next outputs and the paragraph after them, which gives the verdict."""
        asked = [block]
        while self._rest and self._rest[0].cell == block.cell:
            asked.append(self._rest.pop(0))
        self._add("predict", say("Predict.").rstrip("."), asked + self._next("listing"))

        passed = []
        while self._rest and not self._rest[0].is_output:
            passed.append(self._rest.pop(0))
        if not self._rest:
            raise ValueError(f"The prediction in the cell {block.cell} has no output to answer it.")
        shown = []
        while self._rest and self._rest[0].is_output:
            shown.append(self._rest.pop(0))
        if [each.kind for each in [*shown, *self._rest[:1]]] == ["chart", "fold"]:
            self._cases(shown[0])
            return
        for paragraph in self._next("paragraph"):
            verdict = replace(_some(paragraph, slice(1)), kind="verdict")
            shown = [verdict, *shown, _some(paragraph, slice(1, None))]
            if paragraph.text.endswith(":"):
                shown += self._next(*DISPLAYS)
        notes = [each for each in passed if each.kind == "paragraph"]
        self._add("answer", say("Answer"), shown, notes)

    def _cases(self, chart: Block) -> None:
        """Folds in place of a verdict: each answers one row of the chart, from the last list."""
        before = self._blocks[: self._blocks.index(chart)]
        choices = [replace(each, kind="choices") for each in before if each.kind == "list"][-1:]
        folds = []
        while fold := self._next("fold"):
            folds += fold
        for row, (summary, hidden) in zip(rows(chart, len(folds)), map(opened, folds)):
            self._add("case", say("Question"), [row, *choices])
            self._add("answer", summary, [row, *hidden])

    def _fold(self, block: Block) -> None:
        summary, hidden = opened(block)
        if summary.endswith(("?", ".")):
            self._add("ask", say("Question"), [Block("summary", summary, block.cell)])
            self._add("answer", say("Answer"), [Block("asked", summary, block.cell), *hidden])
        elif summary == say("Show the diagnosis"):
            self._add("answer", say("Answer"), hidden)
        else:
            self._add("answer", summary, hidden)

    def _explorer(self, block: Block) -> None:
        before = self.ideas[-1] if self.ideas else None
        is_alone = self._is_only_an_explorer()
        self._add("explorer", "" if is_alone else say("Explore"), [block])
        if before is not None and before.kind == "try":
            self.ideas[-1].things_to_try = items(before.shown[0].text)
            answers = [each for each in self._rest[:1] if each.kind == "fold"]
            self.ideas[-1].notes += [each for fold in answers for each in opened(fold)[1]]
        elif introduction := self._blocks[0] if is_alone else self._beside(block, -1):
            self.ideas[-1].task = introduction.text if introduction.kind == "paragraph" else ""

    def _is_only_an_explorer(self) -> bool:
        """The section has nothing else but the prose that introduces it."""
        kinds = [each.kind for each in self._blocks]
        return set(kinds[:-1]) == {"paragraph"} and kinds[-1] == "explorer"

    def _has_its_own_slide(self, block: Block) -> bool:
        following = self._beside(block, 1)
        return block.kind == "paragraph" and bool(
            (following and following.kind == "predict")
            or _is_by_hand(block.text)
            or self._terms_in(block)
            or _has_a_claim(block.text)
        )

    def _beside(self, block: Block, step: int) -> Block | None:
        place = self._blocks.index(block) + step
        return self._blocks[place] if 0 <= place < len(self._blocks) else None

    def _is_announced(self, block: Block) -> bool:
        """The last slide of points ends with the block before it."""
        last = [idea.shown[-1] for idea in self.ideas[-1:] if idea.kind == "points"]
        return block.kind != "chart" and last == [self._beside(block, -1)]

    def _show(self, kind: str, shown: list[Block], notes: Collection[Block] = ()) -> None:
        """Code or printed text stays with the words that announce it."""
        if self._is_announced(shown[0]):
            self.ideas[-1].shown += shown
            self.ideas[-1].notes += [each for each in notes if each not in shown]
        else:
            self._add(kind, "", shown, notes)

    def _next(self, *kinds: str) -> list[Block]:
        """Takes the next block, if it is of one of these kinds."""
        return [self._rest.pop(0)] if self._rest and self._rest[0].kind in kinds else []

    def _add(
        self, kind: str, heading: str, shown: list[Block], notes: Collection[Block] = ()
    ) -> None:
        notes = [*self._unplaced, *(each for each in notes if each not in shown)]
        self._unplaced = []
        self.ideas.append(Idea(kind, heading, self._heading, shown[0].cell, shown, notes))

    def _note(self, block: Block) -> None:
        (self.ideas[-1].notes if self.ideas else self._unplaced).append(block)

    def _terms_in(self, paragraph: Block) -> list[str]:
        """Those that it introduces, in bold."""
        return [
            bold
            for bold in BOLD.findall(paragraph.text)
            if {bold.lower(), bold.lower().removesuffix("s")} & self._terms
        ]


def _some(paragraph: Block, which: slice) -> Block:
    return replace(paragraph, text=" ".join(sentences(paragraph.text)[which]))


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _is_by_hand(paragraph: str) -> bool:
    """It has numbers, and either says that it is by hand or works out a sum."""
    says_so = say("by hand") in paragraph.lower() and re.search(r"\d", paragraph)
    return bool(says_so) or any(map(WORKED_SUM.search, paragraph.split("$")[1::2]))


def _has_a_claim(paragraph: str) -> bool:
    """The author has put a whole sentence in bold."""
    return any(bold.endswith((".", "?")) and " " in bold for bold in BOLD.findall(paragraph))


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
    return Idea(
        "points", name[1].rstrip(".") if name else "", "", block.cell, cut(text, block.cell)
    )
