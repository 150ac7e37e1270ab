# Shared by the scripts in this folder, which all work from the top of the repository.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

# Debian's own, which sees the python3-* packages whatever comes first on PATH.
python=/usr/bin/python3
llvm=/usr/lib/llvm-19
# PTOC_SANITIZE, address or thread, chooses an instrumented build.
build=build${PTOC_SANITIZE:+/$PTOC_SANITIZE}
reports=$build/test-reports

# Installs those of the named Debian packages that are missing.
require_packages() {
  local package missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing missing Debian packages${sudo:+ with sudo}: ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# require_venv FOLDER REQUIREMENTS: a Python environment with exactly those packages.
require_venv() {
  cmp -s "$2" "$1/requirements.txt" && return 0
  require_packages python3 python3-venv
  echo "Installing the packages of $2 in $1" >&2
  $python -m venv --clear "$1"
  "$1/bin/pip" install --quiet --requirement "$2" >&2
  cp "$2" "$1/requirements.txt"
}

# Prints the totals of $reports. A sanitizer's log there is shown, and counts as a failed test.
count_tests() {
  find "$reports" -name 'sanitizer.*' -exec cat {} +
  $python scripts/count_tests.py "$reports"/*
}
