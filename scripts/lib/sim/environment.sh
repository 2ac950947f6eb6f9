# shellcheck shell=bash disable=SC2154  # setup.sh sets $root and $build
# The environment in which nvcc and the linker build programs for the simulator.

# Prints the architecture that the chosen card's programs are compiled for, such as 90a.
card_target() {
  local name target names=()
  while read -r name target; do
    [[ $name == "${CUDASIM_CARD:-h100}" ]] && echo "$target" && return
    names+=("$name")
  done < <(setting cards)
  fail 2 "There is no card named \"$CUDASIM_CARD\". The simulator has: ${names[*]}."
}

usual_toolkit=/usr/local/cuda

# usage: plain_path_to FOLDER
# A Makefile leaves $(CUDA_PATH) unquoted, so where a shell would split the path, a link stands in.
plain_path_to() {
  local links=${TMPDIR:-/tmp}/cuda-lessons-$UID name
  name=$(sha256sum <<<"$1")
  if [[ $1 == *[^[:alnum:]/._+-]* ]]; then
    mkdir -m 700 -- "$links" 2>/dev/null || :
    # Another user may have made that folder first.
    [[ -O $links && ! -L $links ]] && ln -sfn -- "$1" "$links/${name:0:16}" && set -- "$links/${name:0:16}"
  fi
  echo "$1"
}

# usage: point_to_toolkit FOLDER
# Projects assume that the toolkit is in the usual place, unless one of these variables says otherwise.
point_to_toolkit() {
  local headers
  [[ ! $1 -ef $usual_toolkit && $1 != /usr ]] || return 0
  for headers in "$1"/{targets/*/,}include; do
    [[ -e $headers/cuda_runtime.h ]] || continue
    CUDA_PATH=${CUDA_PATH:-$(plain_path_to "$1")}
    export CUDA_PATH CUDA_HOME=${CUDA_HOME:-$CUDA_PATH} CPATH=${CPATH:+$CPATH:}$headers
    return
  done
}

# Exports the environment. The targets cudasim and cudasim_tool_hook must have been built.
enter_simulator() {
  local nvcc hook
  nvcc=$(setting nvcc) && hook=$(setting tool-hook) && CUDASIM_TARGET=$(card_target) || exit
  CUDASIM_NVCC=${nvcc%%$'\n'*}
  export CUDASIM_CCBIN=''
  [[ $nvcc != *$'\n-ccbin\n'* ]] || CUDASIM_CCBIN=${nvcc##*$'\n'}
  CUDASIM_CUDA_MAJOR=$(setting cuda-major)
  CUDASIM_COMPILER=$(setting host-compiler)
  CUDASIM_LIBRARY_FOLDER=$(dirname -- "$(setting simulator-library)")
  export CUDASIM_TARGET CUDASIM_NVCC CUDASIM_CUDA_MAJOR CUDASIM_COMPILER CUDASIM_LIBRARY_FOLDER
  export CUDASIM_TOOLS=$root/scripts/lib/sim CUDA_LESSONS_BUILD=$build
  PATH=${CUDASIM_NVCC%/*}:$PATH:$CUDASIM_TOOLS/bin

  point_to_toolkit "${CUDASIM_NVCC%/bin/*}"

  # LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not.
  if [[ $hook == *' '* ]]; then
    export LD_LIBRARY_PATH=${hook%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    hook=${hook##*/}
  fi
  [[ ${LD_PRELOAD-} == *"$hook"* ]] || export LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD }$hook
  # AddressSanitizer would refuse to start after another library.
  export ASAN_OPTIONS=verify_asan_link_order=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}
}
