#!/usr/bin/env bash
# Makes a wheel to publish, in FOLDER/dist. Its tools come from conda-forge and PyPI, and stay in FOLDER.
#
#     cmake/make_wheel.sh FOLDER [ARCHITECTURES]
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1"
folder=$(cd "$1" && pwd)
tools=$folder/tools
machine=$(uname -m)
platform=linux-${machine/x86_64/64}

# The sysroot sets the oldest glibc, and CUDA 12 serves both generations of driver. The Python is newer than the
# oldest that the wheel serves, so that CI meets whatever its headers do differently.
if [[ ! -x $tools/bin/abi3audit ]]; then
    "${CONDA:-micromamba}" create --quiet --yes --prefix "$tools" --override-channels --channel conda-forge \
        cuda-nvcc-impl=12.8 "gxx_impl_$platform=13" "sysroot_$platform=2.28" python=3.13 pip
    # This compiler would have every binary search its folder for libraries.
    sed -i 's/%{!static:-rpath [^}]*}//' "$tools"/lib/gcc/*/*/specs
    "$tools/bin/python" -m pip install --quiet --root-user-action=ignore build patchelf auditwheel abi3audit
fi

export PATH=$tools/bin:$PATH CC=$machine-conda-linux-gnu-gcc CXX=$machine-conda-linux-gnu-g++
export NVCC_CCBIN=$CXX CUDAToolkit_ROOT=$tools
# The command needs a newer libstdc++ than the platform promises.
export CFLAGS='' CXXFLAGS='' LDFLAGS='-static-libstdc++ -static-libgcc'

rm -rf "$folder/plain" "$folder/dist"
python -m build --outdir "$folder/plain" -Ccmake.define.LANESORT_CUDA_ARCHITECTURES="${2:-all}" "$source"
auditwheel repair --plat "manylinux_2_28_$machine" --only-plat --wheel-dir "$folder/dist" "$folder"/plain/*.whl
abi3audit --strict --summary "$folder"/dist/*.whl
ls "$folder"/dist/*.whl
