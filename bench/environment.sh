# Builds ptoc, and sets up the peers in $environment.
# shellcheck shell=bash
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../scripts/common.sh"

scripts/build ptoc ptocrt >&2
environment=$PWD/build/bench/environment
lists=(bench/packages.txt bench/requirements.txt examples/llm/requirements.txt)
if ! cat "${lists[@]}" | cmp -s - "$environment/packages.txt"; then
  command -v micromamba >/dev/null || {
    echo "The benchmarks need micromamba, to install PyTorch in build/bench" >&2
    exit 1
  }
  micromamba create --yes --quiet --prefix "$environment" --channel conda-forge --file bench/packages.txt >&2
  "$environment/bin/python" -m pip install --quiet --root-user-action=ignore --no-deps pypto==0.2.0 >&2
  "$environment/bin/python" -m pip install --quiet --root-user-action=ignore -r bench/requirements.txt -r examples/llm/requirements.txt >&2
  cat "${lists[@]}" >"$environment/packages.txt"
fi

# With Debian's g++ 12, torch.compile emits scalar code.
export CXX=$environment/bin/x86_64-conda-linux-gnu-g++
# The peers allocate their outputs; this spares them the page faults.
export MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
