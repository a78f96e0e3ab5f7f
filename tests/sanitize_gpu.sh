#!/usr/bin/env bash
# Runs compute-sanitizer on a spread of small cases of every operation. It goes on past a finding, and fails at
# the end. Configure with -DLANESORT_LINEINFO=ON for source lines in the reports.
#
#     tests/sanitize_gpu.sh [FOLDER [CASES_PER_SUITE [TOOL...]]]
set -uo pipefail

folder=${1:-build/tests}
cases=${2:-12}
tools=("${@:3}")
((${#tools[@]})) || tools=(memcheck racecheck synccheck initcheck)
if [[ ! $cases =~ ^[1-9][0-9]*$ ]]; then
    echo "CASES_PER_SUITE is '$cases', not a positive number" >&2
    exit 2
fi
failed=()

# check TOOL PROGRAM TARGET MAX_LENGTH CASES
check() {
    echo "== $1, $2, $3"
    compute-sanitizer --tool "$1" --error-exitcode 1 --print-limit 10 \
        "$folder/$2" --target "$3" --max-length "$4" --cases "$5" --min-length 16 \
        --tight --threads 1 --hang-seconds 300 || failed+=("$1, $2, $3")
}

# The tiny tuning row reaches every kernel with few keys, and the other has blocks of the real size.
for tool in "${tools[@]}"; do
    for program in sort_test top_k_test selection_test unique_test; do
        if [[ $tool == racecheck ]]; then # by far the slowest
            check "$tool" $program tiny 20000 "$cases"
            check "$tool" $program own 40000 $((cases / 3 + 1))
        else
            check "$tool" $program tiny 60000 $((4 * cases))
            check "$tool" $program own 100000 "$cases"
        fi
    done
done

if ((${#failed[@]})); then
    printf 'FAILED: %s\n' "${failed[@]}"
    exit 1
fi
echo "Passed: ${tools[*]}"
