#!/usr/bin/env bash
# Runs compute-sanitizer on a spread of small cases, and fails on any finding. The tiny tuning row reaches
# every kernel with few keys. Configure with -DLANESORT_LINEINFO=ON for source lines in the reports.
#
#     tests/sanitize_gpu.sh [SORT_TEST [CASES_PER_SUITE]]
set -uo pipefail

program=${1:-build/tests/sort_test}
cases=${2:-12}
status=0

# check TOOL TARGET MAX_LENGTH CASES
check() {
    echo "== $1, $2"
    compute-sanitizer --tool "$1" --error-exitcode 1 --print-limit 10 \
        "$program" --target "$2" --max-length "$3" --cases "$4" --min-length 16 \
        --tight --threads 1 --hang-seconds 300 || status=1
}

check memcheck tiny 60000 $((4 * cases))
check memcheck hopper 100000 "$cases"
check racecheck tiny 20000 "$cases"
check racecheck hopper 40000 $((cases / 3 + 1))
exit $status
