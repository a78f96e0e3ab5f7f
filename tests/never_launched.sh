#!/usr/bin/env bash
# Reads the output of seeded programs run with --kernels, and prints the kernels that none of them launched.
awk '$2 " " $3 " " $4 == "did not launch:" { runs++; for (i = 5; i <= NF; i++) if (!missed[$i]++) names[++count] = $i }
     END { for (i = 1; i <= count; i++) if (missed[names[i]] == runs) printf " %s", names[i] }'
