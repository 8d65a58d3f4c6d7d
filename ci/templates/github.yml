# Copy to .github/workflows/gpu-memory.yml. It expects vramledger as a submodule in
# third_party/vramledger, and your cases/ and baselines/ at the top of the repository.
# For the GPU jobs, give a self-hosted runner the label "gpu" and set the variable GPU_RUNNER to true.
# They run the programs of your recorded cases, so add the step that builds those.
name: GPU memory

on:
  push:
  pull_request:
  workflow_dispatch:
    inputs:
      update:
        description: Record the cases again and store new baselines, on the GPU runner
        type: boolean
        default: false

permissions:
  contents: read

env:
  VRAMLEDGER: third_party/vramledger/build/bin/vramledger
  BUILD: third_party/vramledger/ci/setup build && third_party/vramledger/ci/build build -DVRAMLEDGER_BUILD_TESTS=OFF

jobs:
  model:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: {submodules: true}
      - run: sh -c "$BUILD"
      - run: >
          "$VRAMLEDGER" run --device model --json results/model.json --junit results/model.xml
          --html results/model.html --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: gpu-memory-model, path: results}

  gpu:
    # A pull request from a fork must not run on your own machine.
    if: vars.GPU_RUNNER == 'true' && github.event_name != 'pull_request' && !inputs.update
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4
        with: {submodules: true}
      - run: sh -c "$BUILD"
      - run: >
          "$VRAMLEDGER" run --device cuda --strict --json results/gpu.json --junit results/gpu.xml
          --html results/gpu.html --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: gpu-memory-gpu, path: results}

  update-baselines:
    if: inputs.update
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4
        with: {submodules: true}
      - run: sh -c "$BUILD"
      - run: |
          "$VRAMLEDGER" record cases
          "$VRAMLEDGER" update --device cuda --strict
      # Review the difference, then commit it.
      - uses: actions/upload-artifact@v4
        with:
          name: baselines
          path: |
            baselines
            cases
