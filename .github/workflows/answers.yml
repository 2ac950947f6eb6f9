# In a student's fork: grades the files in answers/ whenever one changes.
name: Answers

on:
  push:
    paths: ["answers/*.cu"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash -el {0}

jobs:
  grade:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-file: environment.yml
          cache-environment: true
      # Ubuntu 24.04 denies bubblewrap its namespaces by default. The runner is thrown away afterwards.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Grade the exercises that have been started
        run: .ci/grade-answers
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: grades
          path: grades/
