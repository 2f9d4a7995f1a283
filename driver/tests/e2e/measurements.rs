//! The costs and dependences that the report shows.

use crate::support::Sandbox;
use serde_json::{Value, json};

fn report(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.run("parcc analyze --all >&2; cat .parcc/report.json")).unwrap()
}

fn profiled(program: &str) -> Sandbox {
    let sandbox = Sandbox::empty().with(&format!("measured/{program}"));
    sandbox.run(&format!("$CC -O2 {program} -o app; ./app"));
    sandbox
}

fn find<'v>(list: &'v Value, key: &str, value: impl Into<Value>) -> &'v Value {
    let value = value.into();
    let found = list.as_array().unwrap().iter().find(|entry| entry[key] == value);
    found.unwrap_or_else(|| panic!("no {key} is {value} in {list:#}"))
}

/// Each as its kind, variable, distance and the lines of both chains.
fn brief(dependences: &Value) -> Vec<Value> {
    let lines = |chain: &Value| {
        Vec::from_iter(chain.as_array().unwrap().iter().map(|at| at["line"].clone()))
    };
    let all = dependences.as_array().unwrap().iter();
    all.map(|it| {
        json!([
            it["kind"],
            it["variable"],
            it["distance"],
            lines(&it["earlier"]),
            lines(&it["later"])
        ])
    })
    .collect()
}

#[test]
fn an_ordinary_run_samples_dependences() {
    let sandbox = profiled("scatters.c");
    let regions = &report(&sandbox)["regions"];
    let sampled = |line: u32| brief(&find(regions, "line", line)["sampled_dependences"]);
    assert_eq!(sampled(10), [json!(["read-after-write", "bins", 50, [5, 11], [5, 11]])]);
    assert!(
        find(regions, "line", 10)["reasons"]
            .as_array()
            .unwrap()
            .iter()
            .all(|it| it["code"] != "untraced")
    );
    // A permutation, and a block that is freed and allocated again.
    assert_eq!([sampled(15), sampled(20)], [[], []].map(Vec::<Value>::from));
}

#[test]
fn the_call_graph_has_indirect_targets_recursion_and_unevenness() {
    let report = report(&profiled("calls.c"));
    let main = find(&report["functions"], "name", "main");
    let call = find(&main["calls"], "line", 21);
    assert_eq!(call["count"], 40);
    for target in ["even", "uneven"] {
        assert!(find(&call["targets"], "function", target)["time_share"].as_f64() > Some(0.0));
    }
    find(&main["body"]["statements"], "line", 20);
    assert_eq!(find(&report["functions"], "name", "descend")["recursion_depth"], 6);
    let region = |line: u32| find(&report["regions"], "line", line);
    assert_eq!(region(4)["trip_variation"], 0.0);
    assert!((region(9)["trip_variation"].as_f64().unwrap() - 0.58).abs() < 0.01);
    assert!(region(8)["unevenness"].as_f64() > Some(0.4));
}

#[test]
fn a_trace_finds_dependences_between_statements_and_through_files() {
    let sandbox = profiled("phases.c");
    sandbox.run("parcc analyze; PARCC_TRACE=all ./app");
    let report = report(&sandbox);
    let file = "a stream, file or buffer";
    assert_eq!(
        brief(&find(&report["functions"], "name", "main")["body"]["dependences"]),
        [
            json!(["read-after-write", "to", null, [8, 25], [14, 27]]),
            json!(["read-after-write", file, null, [14, 27], [20, 28]]),
        ]
    );
    let printing = brief(&find(&report["regions"], "line", 29)["trace"]["dependences"]);
    assert_eq!(printing, [json!(["write-after-write", file, 1, [30], [30]])]);
}
