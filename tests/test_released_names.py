"""What the chapters and user docs of release 2.0 show keeps working under its name.

The names are read from that release itself. tests/setup/test_upgrade.py runs its chapters whole.
"""

import builtins
import inspect
import json
import pkgutil
import re
import symtable

import pytest

import widgets
from tests.releases import VERSION_2, checkout_of
from tools.paths import NOTEBOOKS

PACKAGE = r"(?:course_utils|widgets)"
IMPORT = re.compile(rf"(?m)^ *(from {PACKAGE}\S* import (?:\([^)]*\)|.*))")
DOTTED_NAME = re.compile(rf"[`\"]({PACKAGE}(?:[.:]\w+)+)[`\"(]")  # in a text, or in a mirror


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    """Each chapter's cells and their metadata, and each user doc, by the name of its file."""
    released = checkout_of(VERSION_2, tmp_path_factory)
    found = {}
    for path in [released / "README.md", *released.glob("docs/*.md")]:
        if path.name != "architecture.md":
            found[path.name] = path.read_text("utf-8")
    for path in released.glob("notebooks/*.ipynb"):
        lines = []
        for cell in json.loads(path.read_bytes())["cells"]:
            lines += ["".join(cell["source"]), json.dumps(cell["metadata"])]
        found[path.name] = "\n".join(lines)
    return found


def test_every_import_runs_and_each_module_has_what_is_taken_from_it(texts):
    statements, attributes = set(), set()
    for text in texts.values():
        for statement in IMPORT.findall(text):
            statements.add(statement)
            imported = {}
            exec(statement, imported)
            for name, module in imported.items():
                if inspect.ismodule(module):
                    used = re.findall(rf"(?<![\w.]){name}\.(\w+)\(", text)
                    attributes.update((module, attribute) for attribute in used)
    assert len(statements) > 80 and attributes
    assert [pair for pair in attributes if not hasattr(*pair)] == []


def test_every_dotted_name_is_found(texts):
    names = {name for text in texts.values() for name in DOTTED_NAME.findall(text)}
    assert "course_utils.layers.wiring:pre_norm" in names and "widgets.show_report" in names
    for name in names:
        assert pkgutil.resolve_name(name) is not None


def test_each_explorer_has_its_arguments_and_controls(texts, monkeypatch):
    pattern = r"`(\w+Explorer)\((.*?)\)`, chapter.*?Controls: (.*?)(?:\.|, and with)"
    entries = re.findall(pattern, texts["explorers.md"], re.DOTALL)
    assert len(entries) == 27
    for name, arguments, controls in entries:
        kind = getattr(widgets, name)
        monkeypatch.setattr(kind, "view", lambda self: widgets.View(""))
        shown = re.findall(r"\w+", arguments)
        assert list(inspect.signature(kind).parameters)[: len(shown)] == shown, name
        assert set(re.findall(r"\w+", controls)) <= set(kind().controls), name


def test_the_example_explorer_works(texts):
    [example] = re.findall(r"```python\n(.*?)```", texts["authoring.md"], re.DOTALL)
    names = {}
    exec(example, names)
    explorer = names["SoftmaxExplorer"]()
    assert repr(explorer) == "SoftmaxExplorer: The first gets 73%."
    explorer.controls["score"].value = 0
    assert explorer.board.messages == [("summary", "The first gets 50%.")]
    assert explorer.figure().axes[0].get_title("left") == "Weights"


def sources_of(path):
    cells = json.loads(path.read_bytes())["cells"]
    return {cell["id"]: "".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"}


def names_in(source):
    """The global names that a cell defines, and those that it needs from other cells."""
    tables = [symtable.symtable(source, "cell", "exec")]
    defined = {s.get_name() for s in tables[0].get_symbols() if s.is_assigned() or s.is_imported()}
    used = set()
    while tables:
        table = tables.pop()
        used |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
        tables += table.get_children()
    return defined, used - defined - set(dir(builtins))


def test_a_cell_that_an_update_leaves_as_it_was_finds_its_names(tmp_path_factory):
    missing = {}
    for path in checkout_of(VERSION_2, tmp_path_factory).glob("notebooks/*.ipynb"):
        released, defined = sources_of(path), set()
        for cell_id, source in sources_of(NOTEBOOKS / path.name).items():
            if lacks := names_in(released.get(cell_id, ""))[1] - defined:
                missing[path.name, cell_id] = lacks
            defined |= names_in(source)[0]
    assert missing == {}
