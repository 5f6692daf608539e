#include "base/text.h"
#include "support/loading.h"
#include "syntax/shell/shell_script.h"
#include "syntax/shell/unknown_value.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

/// What the script passes to its last command, with each unknown value as <NAME>.
std::string lastCommandOf(std::string_view script) {
    const ScriptReading reading = readShellScript(script, {});
    const std::string line = reading.commands.empty() ? "" : reading.commands.back();
    std::string text(trimmed(withoutMarks(line)));
    for (const std::string& name : markedVariables(line)) {
        text += '<' + name + '>';
    }
    return text;
}

std::string refusalOfScript(const std::string& script) {
    return refusalOf([&] { readShellScript(script, {}); });
}

} // namespace

class ShellScriptTest : public QObject {
    Q_OBJECT

private slots:
    void printfJoinsAndRepeats() {
        QCOMPARE(lastCommandOf(R"sh(A=(0 1 1); printf -v F "[%s]" "$(IFS=', '; echo "${A[*]}")"; run $F)sh"),
                 "run [0,1,1]");
        QCOMPARE(lastCommandOf(R"sh(run $(printf "%d%%," 1 2))sh"), "run 1%,2%,");
        QCOMPARE(lastCommandOf(R"sh(printf -v F "%03d" 1; run $F)sh"), "run ?<F>");
    }

    void aSubshellKeepsItsAssignments() {
        QCOMPARE(lastCommandOf("A=1; (A=2; B=3); { C=4; }; run $A ${B:-none} $C"), "run 1 none 4");
        QCOMPARE(lastCommandOf("A=1; f() (A=2); f; (A=3; run $A)"), "run 3");
    }

    void aLongLoopIsFollowedOrItsResultIsUnknown() {
        QCOMPARE(lastCommandOf("N=0; for ((i=0; i<2000; i++)); do N=$((N+2)); done; run $N"), "run 4000");
        QCOMPARE(lastCommandOf("N=0; K=7; while true; do N=$((N+1)); sleep 1; done; run $K $N"), "run 7 ?<>");
    }

    void givesWhatBashWould_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("command");
        const auto row = [](const char* script, const char* command) { QTest::newRow(script) << script << command; };
        row("A=; run ${A:-1} ${A-2}. ${B:=3} $B ${B:+4} ${C:+5}.", "run 1 . 3 3 4 .");
        row("A='a  b'; run \"$A\"x a\\ b", "run a  bx a b");
        row("A=2; B=A; run $((1 + A * 3 ** 2)) $(( (7 - B) / 2 )) $[A << 2] $((A > 1 ? 5 : 6)) $((-7 / 2))",
            "run 19 2 8 5 -3");
        row("A=6; let B=A/2; run $B `expr $A \\* 2` $(echo \"$A * $B\" | bc)", "run 3 12 18");
        row("A=(x y); A+=(z); I=1; run ${A[I]} ${A[$I + 1]} ${#A[@]} \"${A[@]}\"", "run y z 3 x y z");
        row("declare -A M=([a]=1 [b]=2); K=B; run ${M[${K,,}]}", "run 2");
        row("A=1; A+=2; export B=$A C=3; unset C; run $B ${C:-none}", "run 12 none");
        row("if false; then A=1; elif [ 2 -ge 3 -o a != b ]; then A=2; else A=3; fi; run $A", "run 2");
        row("A=5; if (( A > 4 )) && ! test -z $A; then run yes; else run no; fi", "run yes");
        row("A=70B; [[ $A == *B && ! $A =~ 13 ]] && B=1 || B=2; run $B", "run 1");
        row("case x in\n(a|b) A=1;;\n*) A=2\nesac\nrun $A", "run 2");
        row("for N in 1 2 3; do S=\"$S$N\"; done; run $S", "run 123<S>");
        row("f() { A=$2; return; A=no; }\ng () { f 1 $1; }\ng 7; run $A", "run 7");
        row("while [ $# -gt 0 ]; do A=1; shift; done; run ${A:-2} >out 2>&1 &", "run 2");
        row("N=4; ((N *= 2)); let N+=1 \"M = N - 3\"; ((N++, M--)); run $N $M $((N++)) $((++N)) $((10#08))",
            "run 10 5 10 12 8");
        row("N=1; while [ $N -lt 20 ]; do N=$((N * 2)); done; until ((N < 10)); do ((N /= 3)); done; run $N", "run 3");
        row("S=; for ((I = 0; I < 5; I++)); do ((I == 1)) && continue; S+=$I; ((I == 3)) && break; done; run $S",
            "run 023");
        row("S=; for I in {1..3} $(seq 4 2 8) \"a b\"; do S+=$I.; done; run $S", "run 1.2.3.4.6.8.a b.");
        row("while true; do run 1 && break; done", "run 1");
        row("set -- --tp 4 x; while [[ $# -gt 0 ]]; do case $1 in --tp) T=$2; shift 2;; *) R=$1; shift;; esac; done; "
            "run $T $R",
            "run 4 x");
        row("f() { A=$1; shift; run $A $# \"${@:2}\"; }; L=(a \"b c\" d); f \"${L[@]}\"", "run a 2 d");
        row("T=8; f() { local T=1 U=2; declare -g V=3; }; f; run $T ${U:-none} $V", "run 8 none 3");
        row("T=8; f() { run $T; }; T=2 f", "run 2");
        row("T=8; f() { :; }; T=2 f; run $T", "run 8");
        row("big() { [ $1 -gt 7 ] || return 1; }; if big 3; then run yes; else run no; fi", "run no");
        row("P=/a/b/llama-70b.tar.gz; run ${P##*/} ${P%%.*} ${P%.*} ${P#/?} ${P//l/L} ${P/a} ${P:5:5} ${P: -2} ${P^^} "
            "${#P}",
            "run llama-70b.tar.gz /a/b/llama-70b /a/b/llama-70b.tar /b/llama-70b.tar.gz /a/b/LLama-70b.tar.gz "
            "//b/llama-70b.tar.gz llama gz /A/B/LLAMA-70B.TAR.GZ 21");
        row("A=\"--x --y\"; A=${A/--x /}; run $A", "run --y");
        row("T_big=4; S=big; N=T_$S; eval U=\\$T_$S; run ${!N} $U", "run 4 4");
        row("G=0,1,2; L=(${G//,/ }); L[1]=x; L[${#L[@]}]=y; run ${#L[@]} ${L[@]} ${L[@]:1:2}", "run 4 0 x 2 y x 2");
        row("case 70B in [a-z]*) A=1;; [!0-6]?[bB]) A=2;; *) A=3;; esac; run $A", "run 2");
        row("A=12; [[ $A =~ ^[0-9]+$ && ! ( $A == 1 ) && 7B =~ (7|13)B ]] && run yes || run no", "run yes");
        row("A=1; [[ -v A && ! -v B ]] && run yes || run no", "run yes");
        row("A=$(cat <<EOF\n--x $((1 + 1))\nEOF\n); run $A", "run --x 2");
        row("if true; then run --a 1 --b 2 --c 3 --d 4; exit 0; fi; run other", "run --a 1 --b 2 --c 3 --d 4");
        row("L=($(scontrol show hostnames)); N=${#L[@]}; run $N", "run ?<N>");
        row("A=$1; shift; B=$1; run $B", "run<2>");
        row("A=1; read -r A < file; run $A", "run ?<A>");
        row("I=0; while true; do I=$((I + 1)); run x; sleep 1; done; run y", "run y");
        row("S=a; while [ -h $S ]; do S=$(dirname $S)/$(readlink $S); done; run $S", "run a");
        row("run 1 # 2\nexit\nrun 3", "run 1");
        row("run $((A + B)) $((1 / 0))", "run ? ?<A><B><>");
        row("A=$(hostname); B=$((A + 1)); run ${B:-1}", "run ?<A>");
        row("A=$1; run ${A:-4}", "run 4");
    }

    void givesWhatBashWould() {
        QFETCH(const QString, script);
        QFETCH(const QString, command);
        QCOMPARE(QString::fromStdString(lastCommandOf(script.toStdString())), command);
    }

    void nothingIsRun() {
        const Scratch scratch;
        const std::string touch = "touch " + scratch.path("ran").string();
        loadText(fmt::format("#!/bin/sh\n{0}\nA=$({0})\neval {0} `{0}`\nrun --num-layers 2 > {1}\n", touch,
                             scratch.path("ran").string()));
        QVERIFY(!std::filesystem::exists(scratch.path("ran")));
    }

    void malformedScriptsAreRefusedWithTheirLine() {
        VERIFY_CONTAINS(refusalOfScript("A=1\nB=\"2\nrun\n"), "line 2: a quote or bracket is not closed");
        VERIFY_CONTAINS(refusalOfScript("\nif true; then\nrun\n"), "line 2: this 'if' has no 'fi'");
        VERIFY_CONTAINS(refusalOfScript("run\n\ndone\n"), "line 3: 'done' closes nothing");
    }

    void endlessWorkIsRefused() {
        VERIFY_CONTAINS(refusalOfScript("f() { f; }; f"), "limit of 64 levels");
        VERIFY_CONTAINS(refusalOfScript("A=" + std::string(1000, '(')), "limit of 64 levels");
        VERIFY_CONTAINS(refusalOfScript("A=x; L='1 2 3 4 5 6 7 8'; for I in $L; do for J in $L; do A=$A$A; done; done"),
                        "past the limit");
        QCOMPARE(lastCommandOf("A=A; run $((A)) $((9 ** 99))"), "run ? ?<>");
    }
};

BUBBLESCOPE_TEST(ShellScriptTest)
#include "shell_script_test.moc"
