# Copy to .github/workflows/gpu-memory.yml. It expects vramledger as a submodule in
# third_party/vramledger, and your cases/ and baselines/ at the top of the repository.
# For the GPU jobs, give a self-hosted runner the label "gpu" and set the variable GPU_RUNNER to true.
# Its actions run on Node 24, so that runner must be 2.327.1 or newer.
# The GPU jobs run the programs of your recorded cases, so add the step that builds those.
#
# A fork's pull request brings its own copy of this file, so nothing in it can protect your runner.
# Under Settings > Actions > General, choose "Require approval for all external contributors". In
# an organization, also put the runner in a runner group that allows only selected workflows.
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
      - uses: actions/checkout@v7
        with: {submodules: true}
      - run: sh -c "$BUILD"
      - run: >
          "$VRAMLEDGER" run --device model --json results/model.json --junit results/model.xml
          --html results/model.html --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: always()
        with: {name: gpu-memory-model, path: results}

  gpu:
    # Each push is judged already. This is no guard against forks: see the top of this file.
    if: vars.GPU_RUNNER == 'true' && github.event_name != 'pull_request' && !inputs.update
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v7
        with: {submodules: true}
      - run: sh -c "$BUILD"
      - run: >
          "$VRAMLEDGER" run --device cuda --strict --json results/gpu.json --junit results/gpu.xml
          --html results/gpu.html --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: always()
        with: {name: gpu-memory-gpu, path: results}

  # For a CMake project that commits no baselines: set the variable GPU_AGAINST_BASE to true, and
  # delete the other jobs. It measures each test where the branch left the default one, and now.
  against-base:
    if: vars.GPU_AGAINST_BASE == 'true' && github.event_name != 'pull_request'
    runs-on: [self-hosted, gpu]
    env:
      DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
    steps:
      - uses: actions/checkout@v7
        with: {submodules: true, fetch-depth: 0}
      - run: sh -c "$BUILD" && cmake --install third_party/vramledger/build --prefix "$RUNNER_TEMP/tool"
      - run: |
          suite() { "$RUNNER_TEMP/tool/bin/vramledger" ctest --test-dir build --baselines "$RUNNER_TEMP/base" "$@"; }
          build() { git checkout -q --recurse-submodules "$1" && cmake -B build && cmake --build build; }
          build "$(git merge-base "origin/$DEFAULT_BRANCH" "$GITHUB_SHA^")"
          suite --update --accept-debt || true
          build "$GITHUB_SHA"
          suite --allow-new --html results/suite.html --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: always()
        with: {name: gpu-memory-suite, path: results}

  update-baselines:
    if: inputs.update
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v7
        with: {submodules: true}
      - run: sh -c "$BUILD"
      - run: |
          "$VRAMLEDGER" record cases
          "$VRAMLEDGER" update --device cuda --strict
      # Review the difference, then commit it.
      - uses: actions/upload-artifact@v7
        with:
          name: baselines
          path: |
            baselines
            cases
