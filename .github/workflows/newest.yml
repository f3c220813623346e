# Installs the course as a learner would today, with no pin at all, and runs every chapter.
# So a new release of a dependency that breaks the course fails here first.
name: newest

on:
  schedule:
    - cron: "17 3 * * 1,4"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  chapters:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", language: en }
          - { python: "3.14", language: ko }
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # pip clones this clone
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Make room for torch and the checkpoints
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: pip install "git+file://$PWD"
      - run: transformer-course download --required
      - run: transformer-course check
      - run: python tools/try_chapters.py --all --language ${{ matrix.language }}
      - name: Move a slider in JupyterLab
        run: |
          pip install playwright
          python -m tools.try_slider "$(which python)"
