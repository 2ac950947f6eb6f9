# shellcheck shell=bash
# The pinned tools that build and test the website.

# shellcheck source=scripts/lib/setup.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/setup.sh"

site_tools=${CUDA_LESSONS_SITE_TOOLS:-$root/.site-tools}
site_python=$site_tools/python/bin/python

# usage: get_site_tools REQUIREMENTS   A copy of the list records that it was installed.
get_site_tools() {
  [[ -e $site_tools/python/complete ]] || {
    rm -rf -- "$site_tools/python"
    conda_install "$site_tools/python" python=3.12 pip
  }
  local installed=$site_tools/python/${1##*/}
  cmp -s -- "$1" "$installed" && return
  echo "Getting ${1#"$root/"} from PyPI, into $site_tools" >&2
  "$site_python" -m pip install --quiet --no-deps --no-warn-script-location --root-user-action=ignore \
    --requirement "$1" >&2 || fail 1 "pip could not get them. Is the network up?"
  cp -- "$1" "$installed"
}

# usage: set_up_site_tools [REQUIREMENTS]
set_up_site_tools() {
  # Packages from the user's own Python must not stand in for the pinned ones.
  unset PYTHONPATH PYTHONHOME
  export PYTHONNOUSERSITE=1
  mkdir -p -- "$site_tools"
  locked "$site_tools/lock" get_site_tools "${1:-$root/website/requirements.txt}" || exit
}
