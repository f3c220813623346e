"""Take the pictures of the README and the explorer gallery, in real JupyterLab."""

import io
import tempfile
from pathlib import Path

import nbformat
from PIL import Image

import widgets
from tools.lab import browser_on, running_course
from tools.paths import ROOT
from tools.refresh import METADATA

IMAGES = ROOT / "docs" / "images"
NAMES = [name for name in widgets.__all__ if name.endswith("Explorer") and name != "Explorer"]


def source_for(name: str) -> str:
    source = f"import widgets\nexplorer = widgets.{name}()\n"
    if name in ("TaggerExplorer", "ReaderExplorer"):  # the practice models know too few words
        source += "explorer.set(model='checkpoint')\n"
    return source + "explorer"


def save(png: bytes, name: str) -> None:
    Image.open(io.BytesIO(png)).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(
        IMAGES / f"{name}.png"
    )


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, running_course(Path(folder)) as address:
        cells = [nbformat.v4.new_code_cell(source_for(name)) for name in NAMES]
        nbformat.write(
            nbformat.v4.new_notebook(cells=cells, metadata=METADATA), Path(folder, "all.ipynb")
        )
        with browser_on(address) as lab:
            lab.page.set_default_timeout(600_000)
            lab.open("all.ipynb")
            lab.command("notebook:run-all-cells")
            for number, name in enumerate(NAMES):
                explorer = lab.page.locator(".tc-explorer").nth(number)
                explorer.locator(".tc-chart").first.wait_for()
                save(explorer.screenshot(), name)
            lab.stop_kernel()
        Path(folder, "all.ipynb").unlink()
        with browser_on(address, height=900) as lab:
            lab.open("03_multi_head.ipynb")
            lab.command("notebook:run-all-cells")
            lab.page.locator(".tc-explorer .tc-chart").first.wait_for()
            lab.page.wait_for_timeout(2000)  # for the scroll that follows running every cell
            lab.page.locator(".tc-explorer").evaluate("e => e.scrollIntoView({block: 'center'})")
            lab.page.locator(".tc-explorer .tc-plot > svg").first.click(
                position={"x": 262, "y": 120}
            )
            lab.page.locator(".tc-explorer .tc-plot > svg").last.hover()
            lab.page.wait_for_timeout(1000)
            save(lab.page.screenshot(), "jupyterlab")


if __name__ == "__main__":
    main()
