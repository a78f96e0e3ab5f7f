#!/usr/bin/env bash
# Compares every operation with its oracle on short inputs, on every tuning row, with one seed after
# another until CASES cases have passed. It stops after the first seed that fails. Options go to the programs.
#
#     tests/fuzz_gpu.sh [FOLDER [CASES [OPTION...]]]
set -uo pipefail

folder=${1:-build/tests}
wanted=${2:-100000}
if [[ ! $wanted =~ ^[1-9][0-9]*$ ]]; then
    echo "CASES is '$wanted', not a positive number" >&2
    exit 2
fi
total=0
failed=()
totals_line=$'(^|\n)([0-9]+) passed, [0-9]+ failed$'

# Seed 1 is the one that the other tests use.
for ((seed = 2; total < wanted && ${#failed[@]} == 0; seed++)); do
    for program in sort_test top_k_test selection_test unique_test; do
        output=$("$folder/$program" --max-length 10000 --threads 4 "${@:3}" \
            --seed $seed 2>&1)
        status=$?
        passed=0
        [[ $output =~ $totals_line ]] && passed=${BASH_REMATCH[2]}
        total=$((total + passed))
        echo "$program, seed $seed: $passed passed, $total so far"
        if ((status != 0 || passed == 0)); then
            echo "$output"
            failed+=("$program, seed $seed, exit status $status")
        fi
    done
done

echo "$total cases passed in $SECONDS s"
if ((${#failed[@]})); then
    printf 'FAILED: %s\n' "${failed[@]}"
    exit 1
fi
