name: weekly
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        target: [test-slow, test-lowest, test-hosts]
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.10"
      - uses: mamba-org/setup-micromamba@v3 # for a current runc
      - run: sudo env "PATH=$PATH" CI=true make ${{ matrix.target }}

  invariants:
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v7
      - run: sudo env "PATH=$PATH" BUDGET=200m make bench ARGS=invariants
