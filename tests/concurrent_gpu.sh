#!/usr/bin/env bash
# Runs the seeded cases of every operation from four processes at once, each with eight threads that call at
# the same time on streams of their own. Options go to the programs.
#
#     tests/concurrent_gpu.sh [FOLDER [CASES_PER_SUITE [OPTION...]]]
set -uo pipefail

folder=${1:-build/tests}
cases=${2:-24}
failed=()

for program in sort_test top_k_test selection_test unique_test; do
    processes=()
    for seed in 2 3 4 5; do
        # Processes share a GPU in time slices, so a call can take long without hanging.
        "$folder/$program" --target own,tiny --concurrent --threads 8 --cases "$cases" --max-length 2000000 \
            --hang-seconds 120 "${@:3}" --seed $seed &
        processes[seed]=$!
    done
    for seed in "${!processes[@]}"; do
        wait "${processes[seed]}" || failed+=("$program, seed $seed")
    done
done

if ((${#failed[@]})); then
    printf 'FAILED: %s\n' "${failed[@]}"
    exit 1
fi
echo "Passed"
