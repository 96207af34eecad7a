name: gate
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - id: gate
        uses: ./
        with:
          scenario: .ci/gate.yaml
      - if: ${{ !cancelled() && steps.gate.outputs.folder }}
        uses: actions/upload-artifact@v7
        with:
          name: gate-report
          path: ${{ steps.gate.outputs.folder }}
