#!/usr/bin/env bash
# Uses a wheel with GPU code as a stranger would, in a new environment outside the checkout. The Python is the oldest
# that the wheel serves, since the headers of newer ones leave out reference counts that it needs.
#
#     tests/install/check_wheel.sh WHEEL
set -euo pipefail
wheel=$(realpath "$1")
source=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

python3.11 -m venv venv
venv/bin/pip install --quiet --disable-pip-version-check --no-compile "$wheel" -r "$source/tests/python/requirements.txt"
package=$(echo venv/lib/*/site-packages/lanesort)

echo "== the command sorts, and ends quietly when its reader leaves"
[[ $(printf '10\n9\n' | venv/bin/lanesort sort | xargs) == "9 10" ]] || fail "lanesort sort is wrong"
seq 200000 >long.txt
venv/bin/lanesort sort long.txt 2>errors | head -n 1 || true
[[ ! -s errors ]] || fail "$(cat errors)"

echo "== one file holds the kernels, and none searches a folder of the machine that built it"
fatbin_magic=$'\x50\xed\x55\xba'
holders=$(LC_ALL=C grep -rlF "$fatbin_magic" "$package" venv/bin/lanesort)
[[ $holders == "$package/liblanesort_kernels.so" ]] || fail "the kernels are in $holders"
paths=$(readelf --dynamic "$package"/*.so "$package/lanesort" | sed -n 's/.*PATH.*\[\(.*\)\]/\1/p' | sort -u)
[[ $paths == "\$ORIGIN" ]] || fail "the binaries search $paths"

echo "== the package"
venv/bin/python - <<'END'
from importlib import metadata, resources

import lanesort

assert lanesort.sort([2, 1]).tolist() == [1, 2]
assert lanesort.info().targets
assert lanesort.__version__ == metadata.version("lanesort")
assert [each.partition(">")[0] for each in metadata.requires("lanesort")] == ["numpy", "nanoarrow"]
for name in ("py.typed", "_core.pyi", "torch/__init__.py", "_frameworks/cupy.py"):
    assert resources.files(lanesort).joinpath(name).is_file(), name
END
venv/bin/python -B -m pytest -q -p no:cacheprovider "$source/tests/python/test_extension.py"
echo "The wheel works: $wheel"
