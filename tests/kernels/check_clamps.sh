#!/bin/bash
# usage: check_clamps.sh FATBIN...      with cuobjdump and nvdisasm on the PATH
#
# ptxas 13.0 can fuse a clamp with a test of its result, as in `max(min(n, 16), 0) == 16`, into a VIMNMX that also
# writes a predicate. On sm_90 such kernels gave wrong answers, which the emulator cannot show. This fails if one has
# that instruction. Pass the clamped value through opaque() to avoid it.
set -euo pipefail

status=0
for fatbin in "$@"; do
    code=$(cuobjdump -sass -arch sm_90 "$fatbin")
    if ! grep -q EXIT <<<"$code"; then
        echo "$fatbin has no code for sm_90"
        status=1
    elif grep -E --label="$fatbin" -H 'VIMNMX\S* R[0-9]+, P[0-6]' <<<"$code"; then
        status=1
    fi
done
exit $status
