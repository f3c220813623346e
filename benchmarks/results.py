"""Where measurements are kept: as JSON for the chapters, and as tables in the docs."""

import json
import re
from collections.abc import Sequence
from typing import Any

from tools.paths import NOTEBOOKS, ROOT

FOR_CHAPTERS = NOTEBOOKS / "results"


def record(name: str, key: str, result: dict[str, Any]) -> dict[str, Any]:
    """Set one entry of notebooks/results/NAME.json, and return all its entries."""
    path = FOR_CHAPTERS / f"{name}.json"
    results = json.loads(path.read_bytes()) if path.exists() else {}
    results[key] = result
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(results, indent=1) + "\n", "utf-8")
    return results


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)


def publish(name: str, text: str) -> None:
    """Print the text, and put it between the markers for `name` in docs/performance.md."""
    print(text)
    path = ROOT / "docs" / "performance.md"
    between = re.compile(f"(<!-- {name} -->\n).*?(<!-- end -->)", re.S)
    page, found = between.subn(lambda m: f"{m[1]}\n{text}\n{m[2]}", path.read_text("utf-8"))
    if not found:
        raise ValueError(f"{path} has no <!-- {name} --> marker to put the table under.")
    path.write_text(page, "utf-8")
