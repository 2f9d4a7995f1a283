//! Call pairs, traced tasks, pipelines that read ahead, and the parameters of plans.

use crate::support::{RACE_DETECTOR, Sandbox};
use serde_json::Value;

const STIR: &str = "\
#include <stdio.h>
#include <stdlib.h>
static unsigned stir(unsigned *a, int n) {
    for (int i = 1; i < n; i++)
        for (int k = 0; k < 1000; k++)
            a[i] = (a[i] ^ a[i] >> 5) * 31 + a[i - 1] + 1;
    return a[n - 1];
}
";

const CALLS: &str = "\
static unsigned a[20000], b[20000], c[20000];
static unsigned outer(unsigned *data, int n) { return stir(data, n) + 1; }
int main(int argc, char **argv) {
    unsigned first = outer(a, 20000);
    unsigned second = stir(b, 19000 + first % 2);
    unsigned third = stir(a, 20000);
    unsigned fourth = stir(c, 19000 + (second ^ third) % 2);
    if (fourth != 7)
        fourth += stir(b, 10000);
    printf(\"%u\\n\", fourth);
}
";

/// No range of its parameters holds what it touches.
const STRIDED: &str = "\
static void mix(unsigned *from, unsigned *to, int overlap) {
    if (to - from < 600) {
        stir(from, to - from);
        return;
    }
    unsigned *middle = from + (to - from) / 2;
    mix(from, middle + overlap, overlap);
    mix(middle, to, overlap);
}
int main(int argc, char **argv) {
    unsigned *a = calloc(30000, sizeof *a), hash = 0;
    mix(a, a + 30000, atoi(argv[1]));
    for (int i = 0; i < 30000; i++)
        hash = hash * 31 + a[i];
    printf(\"%u\\n\", hash);
}
";

const FILTER: &str = "\
int main(int argc, char **argv) {
    /* Each number of the input seeds a row. */
    for (int i = 0; i < 200; i++) {
        unsigned *row = calloc(200, sizeof *row);
        row[0] = getchar();
        unsigned result = stir(row, 200);
        printf(\"%u\\n\", result);
        free(row);
    }
    char line[20];
    while (fgets(line, sizeof line, stdin)) {
        unsigned row[200] = {atoi(line)};
        unsigned result = stir(row, 200);
        printf(\"%u\\n\", result);
    }
}
";

fn profiled(text: &str, run: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("app.c", &(STIR.to_owned() + text));
    sandbox.run(&format!("seq 300 > input; $CC -O1 app.c -o app; ./app {run} > expected"));
    sandbox
}

fn analyzed(sandbox: &Sandbox, options: &str) -> Value {
    serde_json::from_str(
        &sandbox.run(&format!("parcc analyze {options} >&2; cat .parcc/report.json")),
    )
    .unwrap()
}

fn patched(report: &Value) -> Vec<&Value> {
    report["regions"].as_array().unwrap().iter().filter(|it| it["patched"] == true).collect()
}

fn check_patched_run(sandbox: &Sandbox, feed: &str, rest: &str) {
    sandbox.run(&format!(
        "git apply .parcc/patches/*.patch; clang-19 -O1 -g -fopenmp -fsanitize=thread app.c -o parallel
        {feed} OMP_NUM_THREADS=3 {RACE_DETECTOR} ./parallel {rest} > printed; cmp printed expected"
    ));
}

#[test]
fn call_pairs_are_ranked_by_saving_and_dependences() {
    let report = analyzed(&profiled(CALLS, ""), "");
    let pairs = report["call_pairs"].as_array().unwrap();
    let pair = |first: u64, second: u64| {
        pairs
            .iter()
            .find(|it| it["calls"][0]["line"] == first && it["calls"][1]["line"] == second)
            .unwrap()
    };
    let waits = |pair: &Value| {
        let all = pair["dependences"].as_array().unwrap().iter();
        all.map(|it| {
            format!("{} {}", it["kind"].as_str().unwrap(), it["variable"].as_str().unwrap())
        })
        .collect::<Vec<_>>()
    };
    assert!(waits(pair(13, 14)).is_empty() && pair(13, 14)["always_together"] == true);
    assert_eq!(waits(pair(12, 13)), ["true first"]);
    assert_eq!(waits(pair(15, 17)), ["true fourth", "control fourth", "output fourth"]);
    assert_eq!(waits(pair(12, 14)), ["true a", "anti a", "output a"]);
    let chain = pair(12, 14)["dependences"][0]["earlier"].as_array().unwrap();
    assert_eq!(chain.iter().map(|it| &it["line"]).collect::<Vec<_>>(), [6, 10, 12]);
    let weight = |pair: &Value| {
        (10.0 * (pair["saving"].as_f64().unwrap() / pair["score"].as_f64().unwrap()).ln()).round()
    };
    assert_eq!([pair(13, 14), pair(15, 17), pair(12, 14)].map(weight), [0.0, 7.0, 5.0]);
    assert!(pairs.is_sorted_by_key(|it| -it["score"].as_f64().unwrap()));
    assert_eq!(patched(&report)[0]["structure"]["formula"], "T1; (T2 || T3); T4");
}

#[test]
fn a_region_can_be_tuned_and_turned_off() {
    let sandbox = profiled(CALLS, "");
    let id = patched(&analyzed(&sandbox, ""))[0]["id"].as_str().unwrap().to_owned();
    let with = |setting: &str| {
        sandbox.write("parcc.toml", &format!("[tuning.{id}]\n{setting}\n"));
        analyzed(&sandbox, "")
    };
    assert_eq!(patched(&with("replicas = 3"))[0]["tuning"]["replicas"], 3);
    assert!(sandbox.run("cat .parcc/patches/*").contains("sections num_threads(3)"));
    for setting in ["enabled = false", "fuse = [2]"] {
        assert!(patched(&with(setting)).iter().all(|it| it["id"] != id), "{setting}");
    }
    sandbox.write("parcc.toml", &format!("[tuning.{id}]\nbatch = 0\n"));
    assert!(sandbox.error_of("parcc analyze").contains("parcc.toml:2"));
}

#[test]
fn traced_calls_become_tasks_down_to_the_traced_depth() {
    let sandbox = profiled(STRIDED, "0");
    assert!(patched(&analyzed(&sandbox, "--assume observed")).is_empty());
    sandbox.run("PARCC_TRACE=full ./app 0");
    let report = analyzed(&sandbox, "--assume observed");
    assert_eq!(patched(&report)[0]["assumptions"][0], "observed");
    assert_eq!(patched(&report)[0]["tuning"]["depth"], 5);
    sandbox.run("cp -r .parcc/patches kept; PARCC_TRACE=full ./app 2");
    assert!(patched(&analyzed(&sandbox, "--assume observed")).is_empty());
    sandbox.run("cp kept/* .parcc/patches");
    check_patched_run(&sandbox, "", "0");
}

#[test]
fn any_input_is_read_early_only_if_that_is_accepted() {
    let sandbox = profiled(FILTER, "< input");
    let cautious = analyzed(&sandbox, "");
    assert!(patched(&cautious).iter().all(|it| it["line"] != 11));
    let report = analyzed(&sandbox, "--assume read-ahead");
    let formula = |line: u64| {
        patched(&report).iter().find(|it| it["line"] == line).unwrap()["structure"]["formula"]
            .clone()
    };
    assert_eq!([formula(11), formula(19)], ["S1+ => S2 => S3+ => S4 => S5+", "S1 => S2+ => S3"]);
    assert!(!sandbox.run("cat .parcc/patches/*app.c*").contains("regular_file"));
    check_patched_run(&sandbox, "cat input |", "");
}

#[test]
fn stages_can_be_fused_and_batches_sized() {
    let sandbox = profiled(FILTER, "< input");
    let report = analyzed(&sandbox, "--assume read-ahead");
    let id = |line: u64| {
        patched(&report).iter().find(|it| it["line"] == line).unwrap()["id"].to_string()
    };
    sandbox.write(
        "parcc.toml",
        &format!("[tuning.{}]\nfuse = [2, 5]\n[tuning.{}]\nbatch = 7\n", id(11), id(19)),
    );
    let report = analyzed(&sandbox, "--assume read-ahead");
    assert!(patched(&report).iter().all(|it| it["structure"]["formula"] == "S1 => S2+ => S3"));
    assert!(sandbox.run("cat .parcc/patches/*").contains("sizeof line, 7, 64"));
    check_patched_run(&sandbox, "", "< input");
}

#[test]
fn a_declared_function_stays_in_order_with_output_whatever_its_name() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "library.c",
        "#include <stdio.h>\nvoid show_operand(int i) { printf(\"%d\\n\", i); }",
    );
    let main = "void show_operand(int);
int main(void) {
    for (int i = 0; i < 100; i++) {
        show_operand(i);
        unsigned row[200] = {i};
        unsigned result = stir(row, 200);
        printf(\"%u\\n\", result);
    }
}
";
    sandbox.write("app.c", &(STIR.to_owned() + main));
    sandbox.write("parcc.toml", "[functions.show_operand]\nordered = true\n");
    sandbox.run("gcc -c library.c; $CC -O1 app.c library.o -o app; ./app");
    assert!(patched(&analyzed(&sandbox, "")).iter().all(|it| it["line"] != 11));
}
