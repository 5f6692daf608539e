#include "support/testing.h"
#include "syntax/edit/document_edit.h"
#include "syntax/edit/unified_diff.h"

using namespace bubblescope;
using namespace bubblescope::testing;

class DocumentEditTest : public QObject {
    Q_OBJECT

    using Settings = std::vector<Assignment>;

private slots:
    void yamlKeepsItsSpelling() {
        const Settings settings{{"a.n", 2},
                                {"a.on", true},
                                {"a.name", "y"},
                                {"a.list", 0},
                                {"a.gone", nullptr},
                                {"b.new", 1},
                                {"c", 1, Written::UnlessSilent}};
        QCOMPARE(
            editedYaml(
                "# top\na:\n    n: &n 1  # why\n    on: false\n    name: 'x'\n    list:\n    - 1\n    gone: 3\nz: *n\n",
                settings),
            "# top\na:\n    n: &n 2  # why\n    on: true\n    name: 'y'\n    list: 0\nz: *n\nb:\n  new: 1\n");
    }

    void yamlInBracesIsEditedInPlace() {
        QCOMPARE(editedYaml("a: {b: {c: [1, 2]}, d: 1, e: 'x, y'} # why\n",
                            Settings{{"a.b.c", 3}, {"a.d", nullptr}, {"a.f.g", true}}),
                 "a: {b: {c: 3}, e: 'x, y', f: {g: true}} # why\n");
    }

    void tomlKeepsItsTables() {
        const Settings settings{{"a.n", 2},    {"a.list", nullptr}, {"a.more", "x"},
                                {"b.k", true}, {"c.k", 1},          {"d.j", 2}};
        QCOMPARE(
            editedToml("b = {k = false}\nd.k = 1\n[a]\nn=1 # why\nlist = [\n  1, # one\n]\n\n# next\n[z]\n", settings),
            "b = {k = true}\nd.k = 1\nd.j = 2\n[a]\nn=2 # why\nmore = \"x\"\n\n# next\n[z]\n\n[c]\nk = 1\n");
    }

    void jsonKeepsItsLayout() {
        QCOMPARE(editedJson("{\n    \"a\": {\"b\": 1},\n    \"c\": 2\n}\n",
                            Settings{{"a.b", 3}, {"d.e", "x"}, {"c", nullptr}}),
                 "{\n    \"a\": {\"b\": 3},\n    \"d\": {\"e\": \"x\"}\n}\n");
    }

    void anAliasOfASectionIsRefused() {
        VERIFY_CONTAINS(refusalOf([] {
                            editedYaml("a: &s {n: 1}\nb: *s\n", Settings{{"b.n", 2}});
                        }),
                        "b.n cannot be changed in place");
    }

    void aDiffKeepsLineEnds() {
        QCOMPARE(unifiedDiff("f", "a\r\nb\r\nc", "a\r\nx\r\nc"),
                 "--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n a\r\n-b\r\n+x\r\n c\n\\ No newline at end of file\n");
        QCOMPARE(unifiedDiff("f", "a", "a"), "");
    }
};

BUBBLESCOPE_TEST(DocumentEditTest)
#include "document_edit_test.moc"
