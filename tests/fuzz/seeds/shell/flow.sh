f() { local T=$1; shift; [[ $T =~ ^(a|[0-9]+)$ && ! ( -v U ) ]] || return 1; run "${@:2}"; }
while (($#)); do case $1 in --t[a-z]|x*) T=$2; shift 2;; *) break;; esac; done
if [ -f x -a $T -gt 1 ]; then . other 1; elif grep -q a b; then read -r T; fi
set -- a b; T=2 f 1 2 && exit
