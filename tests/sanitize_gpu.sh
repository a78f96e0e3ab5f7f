#!/usr/bin/env bash
# Runs compute-sanitizer on cases of every operation, chosen so that each suite launches each of its kernels
# REPEATS times, or a third of that under racecheck. It goes on past a finding, and fails at the end, as it does
# if a tool missed a kernel. Configure with -DLANESORT_LINEINFO=ON for source lines in the reports.
#
#     [JOBS=N] [PRINTED=N] tests/sanitize_gpu.sh [FOLDER [REPEATS [SECONDS [TOOL...]]]]
#
# JOBS parts run side by side; by default, one a core. Each prints up to PRINTED findings. SECONDS, unless 0,
# bounds the time.
set -uo pipefail

folder=${1:-build/tests}
repeats=${2:-4}
limit=${3:-0}
tools=("${@:4}")
((${#tools[@]})) || tools=(racecheck memcheck synccheck initcheck)
if [[ ! $repeats =~ ^[1-9][0-9]*$ || ! $limit =~ ^(0|[1-9][0-9]*)$ ]]; then
    echo "REPEATS is '$repeats' and SECONDS '$limit', but they must be numbers, and REPEATS positive" >&2
    exit 2
fi
logs=$(mktemp -d)
trap 'rm -r "$logs"' EXIT

# check TOOL PROGRAM PART OPTION...
check() {
    local log=$logs/$1-$2-$3 left=$((limit == 0 ? 0 : limit > SECONDS ? limit - SECONDS : 1)) options=("${@:4}")
    [[ $1 == initcheck ]] && options+=(--unwritten)
    [[ $1 == synccheck ]] && options+=(--one-wave)
    # The case that runs when the time is up gets a little more.
    timeout --foreground $((left ? left + 20 : 0)) compute-sanitizer --tool "$1" --error-exitcode 1 \
        --print-limit "${PRINTED:-10}" --show-backtrace no "$folder/$2" --tight --threads 1 --hang-seconds 300 --kernels \
        --seconds $left "${options[@]}" >"$log" 2>&1
    local status=$?
    echo "$1, $2, $3: $(grep -m 1 -o '[0-9]* cases passed' "$log"), exit status $status, at $SECONDS s"
    ((status == 0)) || touch "$log.failed"
}

start() {
    while (($(jobs -rp | wc -l) >= ${JOBS:-$(nproc)})); do wait -n; done
    check "$@" &
}

# start_each PART REPEATS OPTION...
start_each() {
    for tool in "${tools[@]}"; do
        local count=$2
        [[ $tool == racecheck ]] && count=$(((count + 2) / 3)) # by far the slowest
        for program in sort_test top_k_test selection_test unique_test; do
            start "$tool" $program "$1" --each-kernel "$count" "${@:3}"
        done
    done
}

# The tiny tuning row reaches every kernel with few keys, and the card's own has blocks of the real size.
start_each tiny "$repeats" --target tiny --min-length 100 --max-length 40000
start_each own $(((repeats + 1) / 2)) --target own --min-length 100 --max-length 100000 --cases 200
for tool in "${tools[@]}"; do
    if [[ $tool == racecheck ]]; then # it takes minutes for the longer cases
        start "$tool" sort_test long --target own --max-length 900000 --cases 4 --suite wide
    else
        start "$tool" sort_test long --each-kernel 2 --target own --max-length 2500000 --cases 6 \
            --suite wide,counting,large_tiles,clusters
    fi
done
wait

failed=()
for mark in "$logs"/*.failed; do
    [[ -e $mark ]] || continue
    failed+=("$(basename "$mark" .failed)")
    echo "== ${failed[-1]}"
    grep -v ' did not launch:' "${mark%.failed}"
done
for tool in "${tools[@]}"; do
    missed=$(cat "$logs/$tool"-* | "$(dirname "$0")/never_launched.sh")
    [[ $missed ]] && echo "$tool did not see:$missed"
    # Older cards have no clusters.
    tr ' ' '\n' <<<"$missed" | grep -qv -e cluster -e '^$' && failed+=("$tool missed kernels")
done

if ((${#failed[@]})); then
    printf 'FAILED: %s\n' "${failed[@]}"
    exit 1
fi
echo "Passed: ${tools[*]}"
