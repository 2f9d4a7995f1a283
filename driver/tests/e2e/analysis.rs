//! `parcc analyze` as a whole: its errors, its files, and the text that its patches leave alone.

use crate::support::Sandbox;
use serde_json::Value;

const PROGRAM: &str = "\
#include <stdio.h>
#include <stdlib.h>
/* caf\u{e9} */
static void fill(unsigned *to, const unsigned *from, int n) {
\tfor (int i = 0; i < n; i++) {
\t\tunsigned x = from[i] + i;
\t\tfor (int round = 0; round < 400; round++)
\t\t\tx = x * 31 ^ x >> 3;
\t\tto[i] = x;
\t}
}
int main(int argc, char **argv) {
\tunsigned *a = calloc(40000, sizeof *a);
\tfill(a, a + 20000 * argc, 20000);
\tprintf(\"%u\\n\", a[19999] + !argv);
}
";
const ANALYZE: &str = "$CC -O2 app.c -o app; ./app; parcc analyze";

fn analyzed() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("app.c", PROGRAM);
    sandbox.run(ANALYZE);
    sandbox
}

fn regions(sandbox: &Sandbox) -> Vec<Value> {
    let report: Value = serde_json::from_str(&sandbox.run("cat .parcc/report.json")).unwrap();
    assert_eq!(report["version"], 1);
    report["regions"].as_array().unwrap().clone()
}

#[test]
fn the_report_ranks_loops_and_names_what_blocks_one() {
    let regions = regions(&analyzed());
    let (outer, inner) = (&regions[0], &regions[1]);
    assert_eq!(
        (&outer["file"], &outer["line"], &outer["function"]),
        (&"app.c".into(), &5.into(), &"fill".into())
    );
    assert_eq!((&outer["grade"], &outer["patched"]), (&"guarded".into(), &true.into()));
    assert_eq!((&outer["entries"], &outer["iterations"]), (&1.into(), &20000.into()));
    assert_eq!(inner["grade"], "blocked");
    let reason = &inner["reasons"][0];
    assert!(reason["message"].as_str().unwrap().contains("`x`"), "{reason}");
    assert_eq!(reason["locations"].as_array().unwrap().len(), 2);
}

#[test]
fn an_id_survives_edits_elsewhere() {
    let sandbox = analyzed();
    let before = regions(&sandbox).swap_remove(0);
    sandbox.write("app.c", &format!("int unused(void) {{ int n = 0; for (int i = 0; i < 9; i++) n++; return n; }}\n{PROGRAM}"));
    sandbox.run(ANALYZE);
    let after = regions(&sandbox).swap_remove(0);
    assert_eq!((&after["id"], &after["line"]), (&before["id"], &6.into()));
}

#[test]
fn bad_input_gets_one_error_and_the_patches_stay() {
    let without_clang = "PATH=$(dirname \"$(command -v parcc)\") parcc analyze";
    let cases = [
        ("echo >> app.c; parcc analyze", "app.c has changed"),
        ("rm .parcc/profiles/*; parcc analyze", "no profile yet"),
        ("truncate -s 100 .parcc/profiles/*; parcc analyze", "is truncated"),
        ("echo 'asume = []' > parcc.toml; parcc analyze", "unknown key `asume`"),
        (without_clang, "install the package clang-19"),
    ];
    for (script, message) in cases {
        let sandbox = analyzed();
        let state = || sandbox.run("cat .parcc/patches/*.patch .parcc/report.json");
        let (before, error) = (state(), sandbox.error_of(script));
        assert!(error.contains(message), "{script}: {error}");
        assert_eq!(state(), before);
    }
}

#[test]
fn a_new_analysis_replaces_the_whole_set() {
    let sandbox = analyzed();
    sandbox.write("app.c", &PROGRAM.replace("to[i] = x", "to[0] ^= x + to[0]"));
    sandbox.run(ANALYZE);
    assert_eq!(sandbox.run("ls .parcc/patches"), "");
}

#[test]
fn a_patch_leaves_every_other_byte_alone() {
    let sandbox = Sandbox::empty();
    sandbox.write("clean.txt", PROGRAM);
    let printed = sandbox.run(
        r"mkdir 'my src'
        { printf '\xef\xbb\xbf'; iconv -f utf8 -t latin1 clean.txt | sed 's/$/\r/' | head -c -2; } > 'my src/é.c'
        cp 'my src/é.c' before.txt
        $CC -O2 my*/*.c -o app; ./app; parcc analyze >&2; git apply .parcc/patches/*.patch
        gcc -fopenmp -Wall -Wextra -Werror my*/*.c -o parallel; ./parallel
        diff -a before.txt my*/*.c | grep -a '^[<>]' | cut -c 1-8 | cat -A
        grep -acv $'\r$' my*/*.c",
    );
    let lines: Vec<_> = printed.lines().collect();
    assert_eq!(lines[0], lines[1]);
    assert_eq!(lines[2..5], ["> #inclu$", "> ^I/* It$", "> ^I#prag$"], "{printed}");
    assert!(lines.iter().all(|line| !line.starts_with('<')), "{printed}");
    assert_eq!(lines.last(), Some(&"1"), "only the last line has no line end");
}

#[test]
fn generated_sources_are_never_patched() {
    let layouts = [
        "sed -i '1i /* Generated. DO NOT EDIT. */' app.c; source=app.c",
        "echo app.c > .gitignore; source=app.c",
        "mkdir out; touch out/CMakeCache.txt; mv app.c out; source=out/app.c",
    ];
    for layout in layouts {
        let sandbox = Sandbox::empty();
        sandbox.write("app.c", PROGRAM);
        sandbox.run(&format!("{layout}; $CC -O2 $source -o app; ./app; parcc analyze"));
        assert_eq!(regions(&sandbox)[0]["reasons"][0]["code"], "not-patchable", "{layout}");
        assert_eq!(sandbox.run("ls .parcc/patches"), "");
    }
}

#[test]
fn a_loop_that_is_too_short_is_left_alone() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "app.c",
        "unsigned a[4] = {1, 2, 3, 4};
        int main(void) {
            for (int step = 0; step < 3000000; step++) {
                for (int i = 0; i < 4; i++) a[i] = a[i] * 31 + step;
                a[0] ^= a[3];
            }
        }",
    );
    sandbox.run(ANALYZE);
    let inner = regions(&sandbox).into_iter().find(|region| region["line"] == 4).unwrap();
    assert_eq!(
        (&inner["grade"], &inner["reasons"][0]["code"]),
        (&"proven".into(), &"too-small".into())
    );
}
