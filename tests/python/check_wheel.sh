#!/usr/bin/env bash
# Builds an sdist and from it a wheel, then uses the wheel in a new environment outside the checkout.
#
#     tests/python/check_wheel.sh [OPTION OF python -m build...]
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

python3 -m venv venv
venv/bin/pip install --quiet --disable-pip-version-check --target tools build
PYTHONPATH=tools venv/bin/python -m build --outdir dist "$@" "$source" >log 2>&1 || { cat log; exit 1; }
venv/bin/pip install --quiet --disable-pip-version-check --no-compile dist/lanesort-*-cp311-abi3-*.whl

test "$(printf '10\n9\n' | venv/bin/lanesort sort | xargs)" = "9 10"
venv/bin/python - <<'END'
from importlib import metadata, resources

import lanesort

assert lanesort.sort([2, 1]).tolist() == [1, 2]
assert lanesort.__version__ == metadata.version("lanesort")
assert [each[:5] for each in metadata.requires("lanesort")] == ["numpy"]
for name in ("py.typed", "_core.pyi", "torch/__init__.py", "_frameworks/cupy.py"):
    assert resources.files(lanesort).joinpath(name).is_file(), name
END
echo "The wheel works:" dist/*.whl
