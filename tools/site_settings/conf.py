"""Sphinx's settings for the static site."""

project = html_title = "transformer-course"
author = "The transformer-course authors"
extensions = ["myst_nb", "sphinx-mathjax-offline"]  # equations need no outside network
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_render_markdown_format = "myst"  # for the table that chapter 12 displays

html_theme = "sphinx_book_theme"
html_theme_options = {
    "use_download_button": False,
    "navbar_persistent": [],  # one search box
    "secondary_sidebar_items": [],  # which leaves room for a whole line of code
}
html_css_files = ["site.css"]
html_static_path = ["static"]
