name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      COURSE_DATA_OFFLINE: "1"
      COURSE_REQUIRE_BROWSER: "1" # the runner comes with Chromium
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: models-${{ hashFiles('course_utils/models/catalogue.py') }}
      - name: Make room for torch and the checkpoints
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: make lint
      - run: make test
