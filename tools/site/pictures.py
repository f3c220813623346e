"""Pictures as HTML. Each fits the page, follows the theme, and is a link to its full size."""

import hashlib
import io
import re
from html import escape
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

from course_utils.language import say
from tools.site.addresses import relative
from tools.site.dark_charts import on_dark_paper
from widgets.charts.still.figure import LINE_HEIGHT
from widgets.charts.still.sizes import FIGURE_WIDTH


def stored_chart(png: bytes, description: str, site: Path, page: str) -> str:
    """Writes it for both themes, as files, so that each loads only when it is needed."""
    name = f"pictures/{hashlib.sha256(png).hexdigest()[:16]}"
    light, dark = f"{name}.png", f"{name}-dark.png"
    if not (site / dark).exists():
        (site / "pictures").mkdir(exist_ok=True)
        (site / light).write_bytes(png)
        (site / dark).write_bytes(on_dark_paper(png))
    width, height = Image.open(io.BytesIO(png)).size
    size = FIGURE_WIDTH, round(height * FIGURE_WIDTH / width)
    source = f'<source media="(prefers-color-scheme: dark)" srcset="{relative(dark, page)}">'
    return _picture(relative(light, page), description, "stored", size, source)


def without_footnote(png: bytes) -> bytes:
    """The last line of an explorer's stored picture says to run cells, and the site has none."""
    picture, cut = Image.open(io.BytesIO(png)), io.BytesIO()
    footnote = round(LINE_HEIGHT * picture.width / FIGURE_WIDTH)
    picture.crop((0, 0, picture.width, picture.height - footnote)).save(cut, format="png")
    return cut.getvalue()


def illustration(file: Path, address: str, description: str) -> str:
    """A diagram or a screenshot, which a Markdown file shows."""
    if file.suffix != ".svg":
        with Image.open(file) as screenshot:
            return _picture(address, description, "screenshot", screenshot.size)
    drawing = ElementTree.parse(file).getroot().attrib
    return _picture(
        address, description, "diagram", (int(drawing["width"]), int(drawing["height"]))
    )


def without_its_own_theme(svg: bytes) -> bytes:
    """A diagram follows the system's theme. On the site, the page's style sheet darkens it."""
    return re.sub(rb"<style>@media \(prefers-color-scheme: dark\).*?</style>", b"", svg)


def _picture(
    address: str, description: str, kind: str, size: tuple[int, int], source: str = ""
) -> str:
    """With its size, the page keeps room for a picture that has not loaded yet."""
    if not description.strip():
        raise ValueError(f"The picture {address} has no alt text.")
    image = (
        f'<img class="{kind}" src="{escape(address)}" alt="{escape(description)}" '
        f'width="{size[0]}" height="{size[1]}" loading="lazy">'
    )
    hint = f'<span class="hint">{escape(say("Enlarge"))}</span>'
    return (
        f'<a class="picture" href="{escape(address)}"><picture>{source}{image}</picture>{hint}</a>'
    )
