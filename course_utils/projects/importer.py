"""Imports the files of a learner's folder afresh, with solutions in the place of some parts.

Python's own import would keep stale modules, write `__pycache__`, and depend on the folder's name.
"""

import builtins
import itertools
import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from course_utils.language import say
from course_utils.projects import guard
from course_utils.projects.catalogue import GIVEN, PARTS
from course_utils.projects.sources import SOLUTIONS, final_version

PACKAGE_NAME = "my_transformer"

_serial_numbers = itertools.count(1)


class Importer:
    """One reading of the package. It lives in `sys.modules`, under a name of its own, until closed.

    `choose(part)` gives the module for a part that some file imports. It makes that module with
    `read` or with `run_solution`.
    """

    def __init__(self, folder: Path | None, choose: Callable[[str], ModuleType]) -> None:
        self.folder = folder
        self.choose = choose
        self._imports: dict[ModuleType, set[ModuleType]] = {}  # which module has imported which
        self._read: dict[str, ModuleType] = {}
        self._sources: dict[str, bytes] = {}
        self._name = f"{PACKAGE_NAME}_{next(_serial_numbers)}"
        self._root = self._new_package("")

    def close(self) -> None:
        for name in list(sys.modules):
            if name.partition(".")[0] == self._name:
                del sys.modules[name]

    def imported_by(self, module: ModuleType) -> set[ModuleType]:
        """The module, and all that it has imported from the package, directly or not."""
        found = set()
        waiting = [module]
        while waiting:
            module = waiting.pop()
            if module not in found:
                found.add(module)
                waiting.extend(self._imports.get(module, ()))
        return found

    def path_of(self, name: str) -> Path | None:
        """The learner's file for a module, if there is one."""
        if self.folder is None:
            return None
        path = self.folder / f"{name.replace('.', '/')}.py"
        return path if path.is_file() else None

    def read(self, name: str) -> ModuleType:
        """The learner's own module. Its file runs once."""
        if name not in self._read:
            path = self.path_of(name)
            if path is None:
                raise ModuleNotFoundError(
                    say("Your folder has no file {name}.py", name=name.replace(".", "/"))
                )
            self._sources[name] = path.read_bytes()
            code = guard.compile_with_ticks(self._sources[name], str(path))
            self._read[name] = self._new_module(name, code)
            try:
                exec(code, vars(self._read[name]))
            except BaseException:
                del self._read[name]
                raise
        return self._read[name]

    def source_of(self, name: str) -> bytes:
        """The learner's file, as it was when it was read."""
        return self._sources[name]

    def run_solution(self, name: str, source: str) -> ModuleType:
        """A version of a solution, whose imports of other parts go through `choose` too."""
        code = _compile_solution(name, source)
        module = self._new_module(name, code)
        exec(code, vars(module))
        return module

    def _new_module(self, name: str, code: CodeType) -> ModuleType:
        module = ModuleType(f"{self._name}.{name}")
        module.__file__ = code.co_filename
        module.__package__ = module.__name__.rpartition(".")[0]
        self._imports[module] = set()

        def import_for_module(
            name: str,
            globals: Any = None,
            locals: Any = None,
            fromlist: Sequence[str] | None = (),
            level: int = 0,
        ) -> ModuleType:
            inside = self._name_inside(module, name, level)
            if inside is None:
                return builtins.__import__(name, globals, locals, fromlist or (), level)
            imported = self._module(inside)
            if inside or not fromlist:  # `from . import norm` uses norm, and not the whole package
                self._imports[module].add(imported if fromlist else self._root)
            for item in fromlist or ():
                member = getattr(imported, item, None)
                if isinstance(member, ModuleType):
                    self._imports[module].add(member)
                elif imported is self._root and "__init__" in self._read:
                    self._imports[module].add(self._read["__init__"])
            return imported if fromlist else self._root

        own = {**guard.BUILT_INS, "__import__": import_for_module}
        vars(module)["__builtins__"] = {**vars(builtins), **own}
        sys.modules[module.__name__] = module  # dataclasses and `inspect` look for it there
        return module

    def _name_inside(self, importer: ModuleType, name: str, level: int) -> str | None:
        """What an import asks for, relative to the folder, or None if that is outside it."""
        words = name.split(".") if name else []
        if level > 0:
            above = importer.__name__.split(".")[:-level]
            if not above:
                raise ImportError(say("The import has too many dots. Write `from .name import …`."))
            return ".".join(above[1:] + words)
        if words[0] == PACKAGE_NAME:
            return ".".join(words[1:])
        return None

    def _module(self, name: str) -> ModuleType:
        if name in PARTS:
            return self.choose(name)
        if name in GIVEN and self.path_of(name) is None:
            return self.run_solution(name, final_version(name))
        if name == "":
            return self._root
        is_folder = self.folder is not None and (self.folder / name.replace(".", "/")).is_dir()
        if is_folder and self.path_of(name) is None:
            return self._new_package(f"{name}.")
        return self.read(name)

    def _new_package(self, prefix: str) -> ModuleType:
        """Its `__init__.py` runs only if a name is needed from it, as it may import every part."""
        package = ModuleType(f"{self._name}.{prefix}".removesuffix("."))
        self._imports[package] = set()

        def find(attribute: str) -> Any:
            name = prefix + attribute
            if attribute.startswith("_") and self.path_of(name) is None:
                raise AttributeError(attribute)
            if name in PARTS or self.path_of(name) or self.path_of(f"{name}.__init__"):
                module = self._module(name)
                self._imports[package].add(module)
                return module
            if self.path_of(f"{prefix}__init__") is None:
                raise AttributeError(attribute)
            return getattr(self.read(f"{prefix}__init__"), attribute)

        vars(package)["__getattr__"] = find
        sys.modules[package.__name__] = package
        return package


def solutions_importer() -> Importer:
    """An importer in which every part is its finished solution."""
    modules: dict[str, ModuleType] = {}

    def choose(name: str) -> ModuleType:
        if name not in modules:
            source = final_version(name)
            modules[name] = importer.run_solution(name, source)
        return modules[name]

    importer = Importer(None, choose)
    return importer


@lru_cache(maxsize=64)
def _compile_solution(name: str, source: str) -> CodeType:
    path = SOLUTIONS / f"{name}.py"
    is_the_file = source == path.read_text("utf-8")  # if not, a traceback must not quote the file
    return guard.compile_with_ticks(source.encode(), str(path) if is_the_file else f"<{name}>")
