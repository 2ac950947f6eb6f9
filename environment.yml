# Everything but the driver: micromamba create -f environment.yml && micromamba activate cuda-lessons
name: cuda-lessons
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version >=12
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cccl
  - cuda-nvtx-dev
  - cuda-profiler-api
  - libcublas-dev
  - libcufft-dev
  - libcurand-dev
  - libcusparse-dev
  - libnpp-dev
  - cxx-compiler
  - cmake >=3.25
  - ninja
  - cli11
  - nlohmann_json
  - eigen
  - suitesparse
  - libarchive
  - libboost-headers
  - yaml
  - bubblewrap
  - gtest
  - gmock
