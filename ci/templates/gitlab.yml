# Include from .gitlab-ci.yml. It expects vramledger as a submodule in third_party/vramledger, and
# your cases/ and baselines/ at the top of the repository.
# For the GPU jobs, tag a runner "gpu" and set the variable GPU_RUNNER to true.
# They run the programs of your recorded cases, so add the step that builds those.
# If your own jobs run in merge request pipelines, GPU_IN_MERGE_REQUESTS=true adds the GPU jobs there.
# To keep code that nobody has reviewed off that runner, mark it as protected in its settings.

# A rule that matched a merge request would start a pipeline of these jobs alone. That one would
# decide on the merge, and jobs of yours that have no rules would no longer count.
.no-pipeline-of-its-own: &no-pipeline-of-its-own
  if: $CI_PIPELINE_SOURCE == "merge_request_event" && $GPU_IN_MERGE_REQUESTS != "true"
  when: never

.gpu-memory:
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    VRAMLEDGER: third_party/vramledger/build/bin/vramledger
  before_script:
    - third_party/vramledger/ci/setup build
    - third_party/vramledger/ci/build build -DVRAMLEDGER_BUILD_TESTS=OFF
  artifacts:
    when: always
    paths: [results]
    reports:
      junit: results/*.xml

gpu-memory-model:
  extends: .gpu-memory
  image: debian:12
  rules:
    - *no-pipeline-of-its-own
    - if: $CI_PIPELINE_SOURCE
  script:
    - $VRAMLEDGER run --device model --json results/model.json --junit results/model.xml --html results/model.html

# GitLab starts no pipeline for jobs of the stage .post alone. So where the job above stays out of
# a merge request, this one joins its pipeline if your own jobs make one.
gpu-memory-model-merge-request:
  extends: gpu-memory-model
  stage: .post
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $GPU_IN_MERGE_REQUESTS != "true"

gpu-memory-gpu:
  extends: .gpu-memory
  image: nvidia/cuda:13.0.2-devel-ubuntu24.04
  tags: [gpu]
  rules:
    - *no-pipeline-of-its-own
    - if: $GPU_RUNNER == "true"
  script:
    - $VRAMLEDGER run --device cuda --strict --json results/gpu.json --junit results/gpu.xml --html results/gpu.html

# Review the cases and baselines in its artifact, then commit them.
gpu-memory-update:
  extends: gpu-memory-gpu
  rules:
    - *no-pipeline-of-its-own
    - if: $GPU_RUNNER == "true"
      when: manual
      allow_failure: true
  script:
    - $VRAMLEDGER record cases
    - $VRAMLEDGER update --device cuda --strict
  artifacts:
    paths: [baselines, cases]

# For a CMake project that commits no baselines: set the variable GPU_AGAINST_BASE to true, and
# delete the jobs that you do not need. It measures each test where the branch left the default one,
# and now.
gpu-memory-against-base:
  extends: gpu-memory-gpu
  variables:
    GIT_DEPTH: 0
  rules:
    - *no-pipeline-of-its-own
    - if: $GPU_AGAINST_BASE == "true"
  script:
    - work=$(mktemp -d) && cmake --install third_party/vramledger/build --prefix "$work/tool"
    - git fetch origin "$CI_DEFAULT_BRANCH"
    - |
      suite() { "$work/tool/bin/vramledger" ctest --test-dir build --baselines "$work/base" "$@"; }
      build() { git checkout -q --recurse-submodules "$1" && cmake -B build && cmake --build build; }
      build "$(git merge-base FETCH_HEAD "$CI_COMMIT_SHA^")"
      suite --update --accept-debt || true
      build "$CI_COMMIT_SHA"
      suite --allow-new --junit results/suite.xml --html results/suite.html
