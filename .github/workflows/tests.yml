name: tests
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3 # for a current runc
      - run: sudo env "PATH=$PATH" .ci/run
