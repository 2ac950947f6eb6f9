# shellcheck shell=bash disable=SC2154  # setup.sh sets $build and $toolchain
# Finds tools and libraries of versions that work together, and fetches what the machine lacks.

# cmake/find_nvcc.cmake looks in the same places.
nvcc_path=$PATH
usual_toolkits=(/usr/local/cuda /opt/cuda)
oldest_cuda=12
oldest_gcc=11 # for the simulator's C++20

conda_installer() { command -v micromamba || command -v mamba || command -v conda; }

# usage: conda_install FOLDER PACKAGE...   FOLDER/complete exists once it has them all.
conda_install() {
  local folder=$1 verb=install installer
  shift
  installer=$(conda_installer) || fail 1 "Missing: $*. Install micromamba, and this script will get them:
  \"\$SHELL\" <(curl -L https://micro.mamba.pm/install.sh)"
  echo "Getting $* from conda-forge, into $folder" >&2
  [[ -d $folder ]] || verb=create
  rm -f -- "$folder/complete"
  "$installer" "$verb" --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
    "$@" >&2 || fail 1 "${installer##*/} could not get them. Is the network up?"
  touch -- "$folder/complete"
}

# With nothing to fetch this is never called, so the checkout may be read-only, as in a container.
fetch() {
  locked "$root/.toolchain.lock" conda_install "$toolchain" "$@" || exit
  hash -r
}

# CMake can download these, so they need no conda.
fetch_libraries() { (($# == 0)) || ! conda_installer >/dev/null || fetch "$@"; }

have_header() {
  local compiler=${CXX:-c++}
  [[ ! -e $build/settings/host-compiler ]] || compiler=$(setting host-compiler)
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
    "$compiler" -I"$toolchain/include" -E -x c++ - >/dev/null 2>&1
}

nvcc_is_new_enough() {
  local major
  major=$("$1" --version 2>/dev/null | grep -oP 'release \K[0-9]+') && ((major >= oldest_cuda))
}

# Prints the nvcc that CMake will choose, or fails.
usable_nvcc() {
  local candidates nvcc
  mapfile -t candidates < <(PATH=$nvcc_path type -aP nvcc)
  candidates=("$toolchain/bin/nvcc" "${candidates[@]}" "${usual_toolkits[@]/%//bin/nvcc}")
  [[ -z ${CUDACXX-} ]] || candidates=("$CUDACXX")
  for nvcc in "${candidates[@]}"; do
    nvcc_is_new_enough "$nvcc" && echo "$nvcc" && return
  done
  return 1
}

gcc_is_new_enough() {
  printf '#if __GNUC__ < %d && !defined(__clang__)\n#error\n#endif\n' "$oldest_gcc" |
    "$1" -E -x c++ - >/dev/null 2>&1
}

# usage: nvcc_accepts NVCC [FLAG...]   The front end meets both too new a gcc and too new a glibc.
nvcc_accepts() { "$@" -cuda -x cu /dev/null -o /dev/null 2>&1; }

# usage: choose_compiler NVCC   Where the usual compiler will not do, exports another, or fails.
choose_compiler() {
  gcc_is_new_enough c++ && nvcc_accepts "$1" >/dev/null && return
  local compiler
  for compiler in "$toolchain"/bin/*-conda-linux-gnu-c++ g++-{20..11}; do
    if gcc_is_new_enough "$compiler" && nvcc_accepts "$1" -ccbin "$compiler" >/dev/null; then
      CXX=$(command -v -- "$compiler")
      export CXX CUDAHOSTCXX=$CXX
      return
    fi
  done
  return 1
}

# The newest gcc that this nvcc takes, which its own headers tell.
newest_gcc_for() {
  local toolkit
  toolkit=$("$1" --dryrun -x cu /dev/null 2>&1 | grep -m1 -oP '^#\$ TOP=\K.*') || :
  cat -- "$toolkit"/{,targets/*/}include/crt/host_config.h /usr/include/crt/host_config.h 2>/dev/null |
    grep -m1 -oP 'gcc versions later than \K[0-9]+' || echo "$oldest_gcc"
}

forget_half_a_toolchain() { [[ -e $toolchain/complete ]] || rm -rf -- "$toolchain"; }

# Leaves all that the lessons need, and exports the compiler if it is not the usual one.
get_tools() {
  [[ ! -e $toolchain ]] || locked "$root/.toolchain.lock" forget_half_a_toolchain
  local packages=() version=0 nvcc
  have cmake && version=$(cmake --version | grep -oE '[0-9]+\.[0-9]+' | head -1)
  printf '3.25\n%s\n' "$version" | sort --check=quiet --version-sort || packages+=(cmake)
  have ninja || have make || packages+=(ninja)
  have nm && have addr2line || packages+=(binutils) # for the libraries that a program calls, and its lines
  if ! usable_nvcc >/dev/null; then
    [[ -z ${CUDACXX-} ]] || fail 1 "CUDACXX is $CUDACXX, which is not an nvcc from CUDA $oldest_cuda or later."
    packages+=(cuda-nvcc cuda-cudart-dev cuda-cccl cuda-nvtx-dev cuda-profiler-api)
    packages+=(libcublas-dev libcufft-dev libcurand-dev eigen) # for the simulator's stand-ins
    have g++ || packages+=(gxx) # the toolkit's own has a long name, which no nvcc line or Makefile uses
  fi
  ((${#packages[@]} == 0)) || fetch "${packages[@]}"
  nvcc=$(usable_nvcc) || fail 1 "The nvcc in $toolchain does not work. Delete that folder, and try again."

  if [[ -n ${CXX-}${CUDAHOSTCXX-} ]]; then
    gcc_is_new_enough "${CXX:-c++}" || fail 1 "${CXX:-c++} is not gcc $oldest_gcc or later. Name one in CXX, or unset that."
  elif ! choose_compiler "$nvcc"; then
    fetch "gxx=$(newest_gcc_for "$nvcc" | head -n 1)"
    choose_compiler "$nvcc" || fail 1 "No C++ compiler here suits $nvcc, which says: $(nvcc_accepts "$nvcc")"
  fi

  packages=()
  have_header CLI/CLI.hpp || packages+=(cli11)
  have_header nlohmann/json.hpp || packages+=(nlohmann_json)
  fetch_libraries "${packages[@]}"
}

have_googletest() { have_header gtest/gtest.h && have_header gmock/gmock.h; }
