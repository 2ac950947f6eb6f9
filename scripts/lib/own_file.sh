# shellcheck shell=bash disable=SC2154  # setup.sh sets $build
# Sourced by scripts/run: builds a .cu file that is not a lesson, unless it is built already.

# Neither an #include nor PTX can name a file with one of these in its path, so a link stands in.
unnameable=$'"\\\\\n'

# usage: compile_file SOURCE FOLDER NVCC_COMMAND...
# Leaves FOLDER/program, and in FOLDER/inputs a checksum of every file that went into it.
compile_file() {
  local source=$1 folder=$2
  shift 2
  [[ -x $folder/program ]] && sha256sum --check --status "$folder/inputs" 2>/dev/null && return
  echo "Compiling $source" >&2
  rm -f -- "$folder/inputs"
  scratch=$(mktemp -d) || return
  trap 'rm -rf -- "$scratch"' EXIT
  cd -- "$scratch" || return

  # nvcc passes its arguments through a shell, so no path of the user's may be among them. The
  # source is named by an #include, and the libraries by links.
  local included=$source
  if [[ $source == *[$unnameable]* ]]; then
    included=${source##*/}
    included=$folder/${included//[$unnameable]/_}
    ln -sfn -- "$source" "$included"
    ln -sfn -- "${source%/*}" "$folder/folder"
    export CPATH=$folder/folder${CPATH:+:$CPATH}
  fi
  echo "#include \"$included\"" >main.cu
  ln -s -- "$(setting simulator-library)" libcudasim.so
  ln -s -- "$(setting flags-library)" liblesson_flags.a

  local code=0
  "$@" main.cu -MD -MF main.d -o program >log 2>&1 || code=$?
  if ((code != 0)) && grep -qE 'separate compilation|Unresolved extern|relocatable' log; then
    code=0
    # nvcc takes -cudart=none to mean that there is no device link, so that step goes by itself.
    {
      "$@" -dc main.cu -MD -MF main.d -o main.o &&
        "${@/#-cudart=none/-cudart=shared}" -dlink main.o -o linked.o &&
        "$@" main.o linked.o -o program
    } >log 2>&1 || code=$?
  fi
  cat log >&2
  ((code == 0)) || return 1
  mv -- program "$folder/program.new" && mv -- "$folder/program.new" "$folder/program" || return

  local inputs=("$source") words word
  [[ $* == *lesson_flags* ]] && inputs+=("$(setting flags-library)")
  # shellcheck disable=SC2162  # the backslashes in a makefile rule are meant to be read as escapes
  read -a words <main.d
  for word in "${words[@]}"; do
    [[ $word == /* ]] && inputs+=("$word")
  done
  # A file that was saved during the compile may not be in the program, so vouch for nothing then.
  [[ -z $(find -L "${inputs[@]}" -newer main.cu 2>&1) ]] || return 0
  sha256sum -- "${inputs[@]}" >"$folder/inputs.new" && mv -- "$folder/inputs.new" "$folder/inputs"
}

# usage: build_own_file FILE sim|gpu DEBUG   Sets $program.
build_own_file() {
  local source mode=$2 debug=$3 command command_lines targets=() key
  source=$(realpath -- "$1")

  command_lines=$(setting nvcc && setting "$mode-flags") || exit
  mapfile -t command <<<"$command_lines"
  if [[ -n $debug ]]; then command+=(-G); else command+=(-lineinfo); fi
  if [[ $mode == sim ]]; then
    targets+=(cudasim)
    command+=(-Xptxas=-O0 -L. -lcudasim)
    LD_LIBRARY_PATH=$(dirname -- "$(setting simulator-library)")${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export LD_LIBRARY_PATH
  elif [[ -n $debug ]]; then
    command+=(-g)
  fi
  # A copy of a lesson takes the lesson's flags.
  if grep -q '#include.*lesson\.cuh' -- "$source"; then
    targets+=(lesson_flags)
    command+=("-Xlinker=--whole-archive,liblesson_flags.a,--no-whole-archive,--wrap=main")
  fi
  ((${#targets[@]} == 0)) || build_targets "${targets[@]}"

  key=$(printf '%s\n' "$source" "${command[@]}" "${NVCC_PREPEND_FLAGS-}" "${NVCC_APPEND_FLAGS-}" |
    sha256sum)
  local folder=$build/files/${key:0:16}
  mkdir -p -- "$folder"
  locked "$folder/lock" compile_file "$source" "$folder" "${command[@]}" || exit 1
  # shellcheck disable=SC2034  # for the caller
  program=$folder/program
}
