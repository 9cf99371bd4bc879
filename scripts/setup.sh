# Sourced by scripts/demo and scripts/test: installs what is missing, then builds and installs the package in .venv.
# Running it again rebuilds only what changed. CMAKE_ARGS reaches CMake.
# shellcheck shell=bash
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
build=$root/build/package

fail() {
  echo "hashweave: $*" >&2
  exit 1
}

compiles() { printf '#include <%s>\n' "$1" | "${CXX:-g++}" -std=c++23 -E -x c++ - "${@:2}" >/dev/null 2>&1; }

has_python() {
  local headers
  headers=$(python3 -c 'import ensurepip, sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null) &&
    [[ -f $headers/Python.h ]]
}

# usage: install_system_packages WITH_TESTS
install_system_packages() {
  local install compiler gmp openssl gtest sodium ntl isal="" python missing=()
  if command -v apt-get >/dev/null; then
    install="apt-get install -y --no-install-recommends"
    compiler=g++ gmp=libgmp-dev openssl=libssl-dev gtest=libgtest-dev sodium=libsodium-dev ntl=libntl-dev
    isal=libisal-dev python="python3-venv python3-dev ca-certificates"
  elif command -v dnf >/dev/null; then
    install="dnf install -y"
    compiler=gcc-c++ gmp="gmp-devel gmp-c++" openssl=openssl-devel gtest=gtest-devel sodium=libsodium-devel
    ntl=ntl-devel python=python3-devel
  elif command -v pacman >/dev/null; then
    install="pacman -S --needed --noconfirm"
    compiler=gcc gmp=gmp openssl=openssl gtest=gtest sodium=libsodium ntl=ntl python=python
  else
    compiler="g++," gmp="GMP," openssl="OpenSSL 3," gtest="GoogleTest," sodium="libsodium," ntl="NTL,"
    python="Python 3,"
  fi
  compiles span || missing+=("$compiler")
  compiles gmpxx.h || missing+=("$gmp")
  compiles openssl/core.h || missing+=("$openssl")
  [[ $1 == OFF ]] || compiles gtest/gtest.h || missing+=("$gtest")
  [[ $1 == OFF ]] || compiles sodium.h || missing+=("$sodium")
  [[ $1 == OFF ]] || compiles NTL/version.h || missing+=("$ntl")
  [[ $1 == OFF || -z $isal ]] || compiles isa-l.h || missing+=("$isal")
  has_python || missing+=("$python")
  ((${#missing[@]})) || return 0

  [[ -n ${install:-} ]] || fail "install ${missing[*]} with their headers, then run this again"
  local as_root=()
  if ((EUID != 0)); then
    sudo -n true 2>/dev/null || fail "system packages are missing. As root, run: $install ${missing[*]}"
    as_root=(sudo)
  fi
  [[ $install != apt-get* ]] || "${as_root[@]}" apt-get update
  # shellcheck disable=SC2048,SC2086  # each holds several words
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive $install ${missing[*]}
}

has_toolkit() {
  local nvcc
  for nvcc in "${CUDACXX:-}" nvcc "${CUDA_PATH:-/usr/local/cuda}/bin/nvcc"; do
    "$nvcc" --version 2>/dev/null | grep -qE 'release (1[2-9]|[2-9][0-9])' && return
  done
  return 1
}

# With a GPU driver but no toolkit, takes nvcc from PyPI, which has a whole compiler only from CUDA 13 on.
install_toolkit() {
  local driver toolkit
  has_toolkit && return
  driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null) || return 0
  if ((${driver%%.*} < 580)); then
    echo "hashweave: building for the CPU alone: install the CUDA 12 toolkit, or a driver from 580 on" >&2
    return
  fi
  pip install --quiet 'cuda-toolkit[nvcc,crt,nvvm,cudart,cccl,curand]==13.*'
  toolkit=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/nvidia/cu13
  ln -sfn libcudart.so.13 "$toolkit/lib/libcudart.so"
  ln -sfn lib "$toolkit/lib64"
  export CUDACXX=$toolkit/bin/nvcc
}

# usage: set_up WITH_TESTS (ON or OFF)
set_up() {
  install_system_packages "$1"
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' || fail "python3 must be 3.10 or later"
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  export PATH=$venv/bin:$PATH
  pip install --quiet 'pip>=23.1' 'cmake>=4.4' ninja 'scikit-build-core>=1.2' 'pybind11>=3.1'
  install_toolkit
  echo "hashweave: building, which takes a few minutes the first time" >&2
  local package=$root
  [[ $1 == OFF ]] || package="${root}[test]"
  CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)} pip install --quiet --no-build-isolation \
    --config-settings=build-dir="$build" --config-settings=cmake.define.HASHWEAVE_TESTS="$1" "$package"
}
