N=4; ((N *= 2, M = N > 3 ? 1 << 2 : -N)); let N+=1
for ((I = 0; I < 3; I++)); do ((I == 1)) && continue; S+=$I; done
for I in {1..3} $(seq 4 2 8); do until ((N < 2)); do N=`expr $N / 3`; done; done
run $((N++)) $[10#08] $(echo "$N * 2" | bc)
