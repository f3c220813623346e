"""Write the slides again, with their scripts and styles, in a site that is already built."""

import shutil

from course_utils.language import languages
from tools.language import in_language
from tools.paths import ROOT
from tools.site.pages import Edition
from tools.site.serving import SITE

if __name__ == "__main__":
    if not (SITE / "static" / "reveal").exists():
        raise SystemExit("The site has not been built. Run `make site` first.")
    shutil.copytree(ROOT / "tools/site/static/slides", SITE / "static/slides", dirs_exist_ok=True)
    for language in languages():
        with in_language(language):
            Edition(language, SITE, repository="").write_slides()
