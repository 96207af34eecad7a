name: weaklink gate
description: Fail when a change makes an OpenVPN set-up slower on weak hardware
branding: {icon: activity, color: blue}

inputs:
  scenario:
    description: OpenVPN configs, scenario files or shipped scenarios, one to a line. A pattern such as sites/**/*.conf works too
    required: true
  cpu:
    description: CPU profiles, separated by commas. An OpenVPN config needs one
  set:
    description: Settings for every file, as KEY=VALUE, one to a line
  base:
    description: A scenario, config or stored run to compare one file with. Default - the same file in base-ref
  base-ref:
    description: The commit that holds the base. Default - the one that the pull request or the push builds on
  threshold:
    description: The slowdown that fails the gate
    default: 5%
  metric:
    description: throughput; or a call's latency, latency-p90, latency-p99, jitter or loss
    default: throughput
  accept-untested:
    description: Only warn of changed directives that the lab cannot try, and of includes that are not found
    default: "false"
  accept-dco-loss:
    description: Only warn if a config or the build loses kernel offload
    default: "false"
  budget:
    description: The longest time to measure for
    default: 10m
  dockerfile:
    description: Builds your OpenVPN on top of weaklink-node. It is built here and in base-ref, and the two are compared
  image:
    description: A Docker image with the OpenVPN build to test
  base-image:
    description: A Docker image with the base's OpenVPN build
  fail-on-inconclusive:
    description: false makes an inconclusive gate only a warning, so that the check is green for what was not tested
    default: "true"
  out:
    description: The folder for the run, which must not exist yet. Default - a fresh one

outputs:
  verdict:
    description: pass, regression (also for a failed case), inconclusive or error
    value: ${{ steps.gate.outputs.verdict }}
  folder:
    description: Holds report.html, summary.csv, run.sqlite and junit.xml. Not set if the gate ended before it made one
    value: ${{ steps.gate.outputs.folder }}
  benchmark:
    description: The candidate's figures, as a customBiggerIsBetter file for github-action-benchmark. Not set if there are none
    value: ${{ steps.gate.outputs.benchmark }}

runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh"'
      env: # as variables, the inputs stay text
        GATE_SCENARIO: ${{ inputs.scenario }}
        GATE_CPU: ${{ inputs.cpu }}
        GATE_SET: ${{ inputs.set }}
        GATE_BASE: ${{ inputs.base }}
        GATE_BASE_REF: ${{ inputs.base-ref }}
        GATE_THRESHOLD: ${{ inputs.threshold }}
        GATE_METRIC: ${{ inputs.metric }}
        GATE_ACCEPT_UNTESTED: ${{ inputs.accept-untested }}
        GATE_ACCEPT_DCO_LOSS: ${{ inputs.accept-dco-loss }}
        GATE_BUDGET: ${{ inputs.budget }}
        GATE_DOCKERFILE: ${{ inputs.dockerfile }}
        GATE_IMAGE: ${{ inputs.image }}
        GATE_BASE_IMAGE: ${{ inputs.base-image }}
        GATE_FAIL_ON_INCONCLUSIVE: ${{ inputs.fail-on-inconclusive }}
        GATE_OUT: ${{ inputs.out }}
