#!/usr/bin/env bash
# Compares every operation with its oracle on CASES short inputs for each tuning row, and then on fewer and
# longer ones, up to millions of keys. It stops at the first program that fails. Options go to the programs.
#
#     tests/fuzz_gpu.sh [FOLDER [CASES [SECONDS [OPTION...]]]]
#
# SECONDS, unless 0, bounds the time. A row that then has fewer than CASES fails.
set -uo pipefail

folder=${1:-build/tests}
wanted=${2:-100000}
limit=${3:-0}
if [[ ! $wanted =~ ^[1-9][0-9]*$ || ! $limit =~ ^(0|[1-9][0-9]*)$ ]]; then
    echo "CASES is '$wanted' and SECONDS '$limit', but they must be numbers, and CASES positive" >&2
    exit 2
fi

# The fewest and most keys, the cases for each thousand wanted, and tenths of the time. Slices and top-k's
# clusters begin in the second band; the wide level, and rows enough for large tiles and clusters, in the last.
bands=("0 1000 500 3" "1001 30000 500 4" "30001 699999 50 1" "700000 99999999 5 2")
# Each program's fifths of a band.
programs=("sort_test 2" "top_k_test 1" "selection_test 1" "unique_test 1")

results=
status=0
shares_left=50
for band in "${bands[@]}"; do
    read -r fewest most per_thousand tenths <<<"$band"
    for entry in "${programs[@]}"; do
        read -r program fifths <<<"$entry"
        # What a run leaves of its time goes to the later ones.
        seconds=$(((limit - SECONDS) * tenths * fifths / shares_left))
        shares_left=$((shares_left - tenths * fifths))
        # Seed 1 is the one that the other tests use.
        output=$("$folder/$program" --seed 2 --min-length "$fewest" --max-length "$most" \
            --total $(((wanted * per_thousand * fifths + 4999) / 5000)) \
            --seconds $((limit == 0 ? 0 : seconds < 1 ? 1 : seconds)) \
            --concurrent --hang-seconds 120 --kernels "${@:4}" 2>&1)
        status=$?
        results+="band $fewest"$'\n'$output$'\n'
        echo "$program, $fewest to $most keys: ${output##*$'\n'}, at $SECONDS s"
        ((status == 0)) || break 2
    done
done

awk -v wanted="$wanted" '
    $1 == "band" { band = $2; if (!(band in known)) { known[band]; bands[++band_count] = band } }
    / cases passed, / {
        row = substr($1, 1, length($1) - 1)
        if (!(row in total)) rows[++row_count] = row
        total[row] += $2
        passed[row, band] += $2
    }
    END {
        for (r = 1; r <= row_count; r++) {
            row = rows[r]
            printf "%s: %d passed", row, total[row]
            for (b = 2; b <= band_count; b++) printf ", %d from %d keys", passed[row, bands[b]], bands[b]
            print total[row] < wanted ? ". TOO FEW" : ""
            too_few += total[row] < wanted
        }
        exit too_few > 0
    }' <<<"$results"
too_few=$?
if ((status != 0)); then
    grep -v ' did not launch:' <<<"$output"
    echo "FAILED: $program, exit status $status"
    exit 1
fi
for row in $(awk '/ did not launch:/ && !seen[$1]++ { print $1 }' <<<"$results"); do
    echo "$row did not launch:$(grep "^$row " <<<"$results" | "$(dirname "$0")/never_launched.sh")"
done
exit $too_few
