name: study
on:
  workflow_dispatch:
    inputs:
      scenario:
        description: A shipped scenario's name, or a file
        default: pentium4-study
        required: true
permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - run: make scenario ARGS="--shard $SHARD/$SHARDS --out results/shard"
        env:
          NAME: ${{ inputs.scenario }}
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: results/shard

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: results/shards
      - run: make merge ARGS="results/shards/* --out results/study"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: study
          path: results/study
