name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash -el {0}

jobs:
  simulator:
    name: CUDA ${{ matrix.cuda }}, no GPU
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        cuda: ["12.9", "13.0", "13"]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-file: environment.yml
          # conda-forge's compiler cannot use Ubuntu's libvips, so the optional libraries come with it.
          create-args: cuda-version=${{ matrix.cuda }} libvips glib expat pkg-config openmpi
          cache-environment: true
      # Ubuntu 24.04 denies bubblewrap its namespaces by default. The runner is thrown away afterwards.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run packages test course bare-nvcc architectures
      # The pages show instruction counts, which differ from one compiler to the next.
      - if: matrix.cuda == '13.0'
        run: .ci/run download cards pages site lint

  # Set the repository variable GPU_RUNNER to the label of a runner that has a GPU and the toolkit.
  # It never runs a pull request, whose code could come from anyone.
  gpu:
    if: vars.GPU_RUNNER != '' && github.event_name != 'pull_request'
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run test bare-nvcc
      - run: ctest --test-dir build-ci -C Sanitize -L sanitizer --output-on-failure --no-tests=error
