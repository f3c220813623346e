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

from course_utils.checker.catalogue import CHALLENGES, GIVEN, PARTS
from course_utils.checker.sources import SOLUTIONS, final_version
from course_utils.language import say

COURSE = "course_utils"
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
        self._running: list[str] = []  # the files that have been started and not finished
        self._root = self._new_root()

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
        stem = self.folder / name.replace(".", "/")
        paths = [stem.with_name(f"{stem.name}.py"), stem / "__init__.py"]
        return next((path for path in paths if path.is_file()), None)

    def read(self, name: str) -> ModuleType:
        """The learner's own module. Its file runs once."""
        if name not in self._read:
            path = self.path_of(name)
            if path is None:
                raise ModuleNotFoundError(
                    say("Your folder has no file {name}.py", name=name.replace(".", "/"))
                )
            self._sources[name] = path.read_bytes()
            code = compile(self._sources[name], str(path), "exec", dont_inherit=True)
            self._read[name] = self._new_module(name, code)
            if path.stem == "__init__" and name != "__init__":  # of a sub-package
                self._read[name].__package__ = self._read[name].__name__
            self._running.append(name)
            try:
                exec(code, vars(self._read[name]))
            except BaseException:
                del self._read[name]
                raise
            finally:
                self._running.pop()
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
        is_challenge = name in CHALLENGES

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
            if is_challenge:
                raise ImportError(
                    say("A challenge cannot import your other files. Write all of it in this one.")
                )
            imported = self._module(inside)
            if inside or not fromlist:  # `from . import norm` uses norm, and not the whole package
                self._imports[module].add(imported if fromlist else self._root)
            for item in fromlist or ():
                if inside and not hasattr(imported, item) and self.path_of(f"{inside}.{item}"):
                    self._module(f"{inside}.{item}")
                member = getattr(imported, item, None)
                if isinstance(member, ModuleType):
                    self._imports[module].add(member)
                elif imported is self._root and "__init__" in self._read:
                    self._imports[module].add(self._read["__init__"])
            return imported if fromlist else self._root

        vars(module)["__builtins__"] = {**vars(builtins), "__import__": import_for_module}
        sys.modules[module.__name__] = module  # dataclasses and `inspect` look for it there
        return module

    def _name_inside(self, importer: ModuleType, name: str, level: int) -> str | None:
        """What an import asks for, relative to the folder, or None if that is outside it."""
        words = name.split(".") if name else []
        if level > 0:
            package = str(importer.__package__).split(".")
            above = package[: max(len(package) - (level - 1), 0)]
            if not above:
                raise ImportError(say("The import has too many dots. Write `from .name import …`."))
            return ".".join(above[1:] + words)
        if words[0] == COURSE:
            raise ImportError(
                say("Your package must work without the course, so it cannot import from it.")
            )
        return ".".join(words[1:]) if words[0] == PACKAGE_NAME else None

    def _module(self, name: str) -> ModuleType:
        if name in PARTS:
            return self.choose(name)
        if name in GIVEN and self.path_of(name) is None:
            return self.run_solution(name, final_version(name))
        if name == "":
            return self._root

        # A module of the learner's own, which Python would also make an attribute of its package.
        above, _, last = name.rpartition(".")
        package = self._module(above)
        if self._is_folder(name) and self.path_of(name) is None:  # it has no __init__.py
            self._read.setdefault(name, ModuleType(f"{self._name}.{name}"))
        module = self.read(name)
        self._imports.setdefault(package, set()).add(module)
        if above and not hasattr(package, last):
            setattr(package, last, module)
        return module

    def _new_root(self) -> ModuleType:
        """Its `__init__.py` runs only if a name is needed from it, as it may import every part."""
        root = ModuleType(self._name)
        self._imports[root] = set()

        def find(name: str) -> Any:
            if name.startswith("__") and name != "__all__":
                raise AttributeError(name)
            if name in PARTS + GIVEN or self.path_of(name) or self._is_folder(name):
                module = self._module(name)
                self._imports[root].add(module)
                return module
            names = self._names_in_init()
            if name == "__all__":
                return names.get(name, [other for other in names if not other.startswith("_")])
            if name not in names:
                raise AttributeError(name)
            return names[name]

        vars(root)["__getattr__"] = find
        sys.modules[root.__name__] = root
        return root

    def _is_folder(self, name: str) -> bool:
        return self.folder is not None and (self.folder / name.replace(".", "/")).is_dir()

    def _names_in_init(self) -> dict[str, Any]:
        """As in Python, a part that `__init__.py` imports sees the names above that import."""
        if self.path_of("__init__") is None:
            return {}
        try:
            return vars(self.read("__init__"))
        except ImportError as error:
            unfinished = [f"{self._name}.{name}" for name in self._running]
            if error.name not in unfinished:
                raise
            return vars(sys.modules[f"{self._name}.__init__"])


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
    return compile(source, str(path) if is_the_file else f"<{name}>", "exec", dont_inherit=True)
