//! Traced runs, the `observed` assumption and `parcc accept`.

use crate::support::Sandbox;
use serde_json::{Value, json};

/// `./app STEP` writes through `i * STEP % 1000`, which repeats unless STEP is coprime to 1000.
const SCATTER: &str = "\
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
unsigned stir(unsigned x);
static unsigned cells[1000], rare[1000];
int main(int argc, char **argv) {
    int step = atoi(argv[1]);
    for (int i = 0; i < 1000; i++) {
        unsigned *own = malloc(64), near[40];
        memset(own, i, 64);
        near[i % 40] = own[i % 16];
        cells[i * step % 1000] ^= stir(near[i % 40]);
        if (argc > 2)
            rare[i] = 1;
        free(own);
    }
    printf(\"%u %s\\n\", cells[7] + rare[1], argv[0]);
    return 3;
}
";
const STIR: &str = "\
unsigned stir(unsigned x) {
    for (int round = 0; round < 9000; round++)
        x = x * 31 ^ x >> 3;
    return x;
}
";
const BUILD: &str = "$CC -O2 app.c stir.c -o app; ./app 7 || true; parcc analyze";

fn scatter() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("app.c", SCATTER);
    sandbox.write("stir.c", STIR);
    sandbox
}

fn observed() -> Sandbox {
    let sandbox = scatter();
    sandbox.run(&format!("{BUILD}; PARCC_TRACE=full ./app 7 || true"));
    sandbox
}

/// The loop at a line of `app.c`, after a new analysis.
fn region(sandbox: &Sandbox, options: &str, line: u32) -> Value {
    let report = sandbox.run(&format!("parcc analyze {options} >&2; cat .parcc/report.json"));
    let report: Value = serde_json::from_str(&report).unwrap();
    let mut regions = report["regions"].as_array().unwrap().iter();
    regions.find(|region| region["file"] == "app.c" && region["line"] == line).unwrap().clone()
}

fn state(region: &Value) -> (&str, bool) {
    (region["grade"].as_str().unwrap(), region["patched"] == true)
}

#[test]
fn a_traced_run_behaves_as_any_other() {
    let sandbox = scatter();
    assert!(sandbox.run(BUILD).contains("PARCC_TRACE=full"));
    let run = |mode| sandbox.shell(&format!("PARCC_TRACE={mode} ./app 7"));
    assert_eq!(run("").status.code(), Some(3));
    assert_eq!([run("full"), run("all")], [run(""), run("")]);
    assert!(sandbox.error_of("PARCC_TRACE=yes ./app 7").contains("`full` or `all`"));
}

#[test]
fn only_a_trace_supports_observed() {
    let sandbox = scatter();
    sandbox.run(BUILD);
    assert_eq!(state(&region(&sandbox, "--assume observed", 8)), ("blocked", false));
    sandbox.run("PARCC_TRACE=full ./app 7 || true");
    let found = region(&sandbox, "", 8);
    assert_eq!(state(&found), ("assumed", false));
    assert_eq!(found["trace"]["unreached"], json!([{"file": "app.c", "line": 14, "column": 0}]));
    assert_eq!(state(&region(&sandbox, "--assume observed", 8)), ("assumed", true));
    assert!(sandbox.run("cat .parcc/patches/*").contains("that the traced runs did not have"));
}

#[test]
fn the_runs_of_several_inputs_merge() {
    let sandbox = observed();
    sandbox.run("PARCC_TRACE=full ./app 7 more || true");
    assert_eq!(region(&sandbox, "", 8)["trace"]["unreached"], json!([]));
    sandbox.run("PARCC_TRACE=full ./app 250 || true");
    let found = region(&sandbox, "--assume observed", 8);
    let first = &found["trace"]["dependences"][0];
    assert_eq!(state(&found), ("blocked", false));
    assert_eq!(
        (&first["kind"], &first["distance"], &first["later"][0]["line"]),
        (&"read-after-write".into(), &4.into(), &12.into())
    );
}

#[test]
fn an_acceptance_lapses_when_a_callee_changes() {
    let sandbox = observed();
    sandbox.run(r"printf '\xef\xbb\xbf# caf\xe9\r\nassume = []\r\n' | tee before > parcc.toml");
    sandbox.run(&format!("parcc accept {}", region(&sandbox, "", 8)["id"]));
    sandbox.run("cmp -n $(stat -c %s before) before parcc.toml");
    assert_eq!(state(&region(&sandbox, "", 8)), ("assumed", true));

    sandbox.run(&format!("echo 'int other;' >> app.c; {BUILD}"));
    assert_eq!(state(&region(&sandbox, "", 8)), ("assumed", true));
    sandbox.run(&format!("sed -i s/31/33/ stir.c; {BUILD}"));
    assert_eq!(state(&region(&sandbox, "", 8)), ("blocked", false));
    assert!(sandbox.error_of("parcc accept 0").contains("no region `0`"));
}

#[test]
fn a_conflict_in_a_shared_library_is_seen() {
    let sandbox = scatter();
    sandbox.write("stir.c", &STIR.replace("return x;", "static unsigned last; return last ^= x;"));
    sandbox.run(
        "mkdir lib; $CC -O2 -fPIC -shared stir.c -Wl,-soname,libstir.so.1 -o lib/libstir.so.1
        $CC -O2 app.c lib/libstir.so.1 -Wl,-rpath,'$ORIGIN/lib' -o app
        ./app 7 || true; parcc analyze; PARCC_TRACE=full ./app 7 || true",
    );
    assert_eq!(region(&sandbox, "", 8)["trace"]["dependences"][0]["later"][0]["file"], "stir.c");
}

#[test]
fn what_a_library_function_writes_is_never_observed() {
    let sandbox = scatter();
    sandbox.write(
        "app.c",
        &SCATTER.replace("if (argc > 2)", "strcpy((char *)&rare[step], argc ? \"\" : argv[1]);"),
    );
    sandbox.run(&format!("{BUILD}; PARCC_TRACE=all ./app 7 || true"));
    assert_eq!(state(&region(&sandbox, "--assume observed", 8)), ("blocked", false));
}

#[test]
fn what_a_trace_cannot_see_is_never_observed() {
    for statement in [
        "for (int i = from[0]; i < 100; i++) from[hash(i)] = 9;",
        "for (int i = 0; i < 100; i++) { STEP(i); from[hash(i)] = state[1 + i % 2]; }",
    ] {
        let sandbox = Sandbox::empty();
        sandbox.write(
            "app.c",
            &format!(
                "#define STEP(i) (state[0] = state[0] / 2 + (i))
                int from[100], state[4];
                static int hash(unsigned x) {{ while (x > 5000) x /= 7; return x; }}
                int main(void) {{
                    {statement}
                }}"
            ),
        );
        sandbox.run("$CC -O1 app.c -o app; ./app; PARCC_TRACE=all ./app");
        assert_eq!(state(&region(&sandbox, "--all --assume observed", 5)), ("blocked", false));
    }
}

#[test]
fn a_local_array_is_copied_while_no_value_passes_through_it() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "app.c",
        "int out[100];
        static void put(int *to, int at, int value) { to[at] = value; }
        int main(int argc, char **argv) {
            int work[8];
            for (int i = 0; i < 100; i++) {
                for (int j = 0; j < 8; j++)
                    put(work, (j ^ 5) & (i && argc > 1 ? 6 : 7), i + j);
                out[i] = work[1] + work[4];
            }
            return out[99] == !argv;
        }",
    );
    sandbox.run("$CC -O1 app.c -o app; ./app; parcc analyze; PARCC_TRACE=full ./app");
    assert_eq!(state(&region(&sandbox, "--all --assume observed", 5)), ("assumed", true));
    assert!(sandbox.run("cat .parcc/patches/*").contains("private(work)"));
    sandbox.run("PARCC_TRACE=full ./app partly");
    assert_eq!(state(&region(&sandbox, "--all --assume observed", 5)), ("blocked", false));
}

#[test]
fn a_damaged_trace_is_named_and_the_rest_counts() {
    let sandbox = observed();
    let warnings = sandbox.run(
        "cd .parcc/traces/*; head -c 100 *.trace > cut; mv cut cut.trace; echo text > text.trace
        cd -; parcc analyze 2>&1 >/dev/null",
    );
    assert!(
        warnings.contains("cut.trace is truncated") && warnings.contains("text.trace is not one"),
        "{warnings}"
    );
    assert_eq!(state(&region(&sandbox, "", 8)), ("assumed", false));
}

#[test]
fn a_trace_that_contradicts_a_proof_withholds_the_patch() {
    // An index past its array is undefined, so the proof takes the rows to be apart.
    let sandbox = Sandbox::empty();
    sandbox.write(
        "app.c",
        "int rows[40][8];
        int main(int argc, char **argv) {
            for (int i = 0; i < 30; i++)
                rows[i][argc * 8] = rows[i][0] + !argv;
        }",
    );
    sandbox.run("$CC -O1 app.c -o app; ./app");
    assert_eq!(state(&region(&sandbox, "--all", 3)), ("proven", true));
    sandbox.run("PARCC_TRACE=all ./app");
    assert_eq!(region(&sandbox, "--all", 3)["reasons"][0]["code"], "contradicted");
}
