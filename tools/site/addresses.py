"""Where each file of the repository is on the site. Every link is relative, so any prefix works."""

import posixpath
import re
from urllib.parse import urlsplit

from course_utils.language import ENGLISH


def in_edition(language: str, address: str) -> str:
    return address if language == ENGLISH else f"{language}/{address}"


def address_of(source: str, language: str) -> str:
    """`source` is a path in the repository. Only `notebooks/` and the README have editions."""
    if readme := re.fullmatch(r"README(?:\.(\w+))?\.md", source):
        return in_edition(readme[1] or ENGLISH, "overview.html")
    if source == "LICENSE":
        return "LICENSE.txt"
    address = re.sub(r"\.(ipynb|md|py)$", ".html", source)
    return in_edition(language, address) if source.startswith("notebooks/") else address


def deck_address(notebook: str, language: str) -> str:
    return in_edition(language, f"slides/{notebook.removesuffix('.ipynb')}.html")


def relative(address: str, page: str) -> str:
    return posixpath.relpath(f"/{address}", posixpath.dirname(f"/{page}"))


def link_on_the_site(link: str, source: str, language: str, page: str = "") -> str:
    """A link that is written in the file `source`, as that file's own page needs it, or `page`."""
    parts = urlsplit(link)
    if parts.scheme or not (parts.path or page):
        return link
    folder, name = posixpath.split(source)
    target = posixpath.normpath(posixpath.join(folder, parts.path or name))
    path = relative(address_of(target, language), page or address_of(source, language))
    return parts._replace(path=path).geturl()
