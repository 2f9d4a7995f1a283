//! Patches random loop programs, and compares them with their serial selves on many inputs.
//!
//! `RANDOM_SEEDS=FIRST..END` picks the files, each of which holds fifty programs.

mod generator;
#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "../e2e/support.rs"]
mod support;

use serde_json::Value;
use support::{RACE_DETECTOR, Sandbox};

const PROGRAMS_PER_FILE: usize = 50;

#[test]
fn patched_random_programs_behave_as_serial_ones() {
    let seeds = std::env::var("RANDOM_SEEDS").unwrap_or("0..4".into());
    let (first, end) = seeds.split_once("..").expect("RANDOM_SEEDS is FIRST..END");
    let (mut patched, mut failures) = (0, Vec::new());
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        match check(seed) {
            Ok(count) => patched += count,
            Err(failure) => failures.push(format!("seed {seed}: {failure}")),
        }
    }
    println!("{patched} loops patched");
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert!(patched > 0);
}

/// Returns the number of patched loops.
fn check(seed: u64) -> Result<usize, String> {
    let sandbox = Sandbox::empty();
    sandbox.write("random.c", &generator::file(seed, PROGRAMS_PER_FILE));
    let run = |command: &str| {
        let output = sandbox.shell(command);
        let (printed, errors) = (sandbox.text(&output.stdout), sandbox.text(&output.stderr));
        output.status.success().then_some(printed).ok_or(format!("`{command}` failed: {errors}"))
    };
    let expected = run("parcc -w -O1 random.c -o serial; ./serial")?;
    let report: Value =
        serde_json::from_str(&run("parcc analyze --all >/dev/null; cat .parcc/report.json")?)
            .unwrap();
    run("git apply --whitespace=nowarn .parcc/patches/*.patch")?;
    for command in [
        "gcc -w random.c -o without-openmp; timeout 60 ./without-openmp".to_owned(),
        "gcc -w -O1 -fopenmp random.c -o by-gcc; OMP_WAIT_POLICY=passive OMP_NUM_THREADS=5 timeout 60 ./by-gcc".to_owned(),
        format!("clang-19 -w -g -fopenmp -fsanitize=thread random.c -o by-clang; KMP_BLOCKTIME=0 OMP_NUM_THREADS=3 {RACE_DETECTOR} timeout 60 ./by-clang"),
    ] {
        let printed = run(&command)?;
        if printed != expected {
            let line = printed.lines().zip(expected.lines()).find(|(a, b)| a != b).map_or("", |it| it.1);
            let name = line.split(' ').next().unwrap_or_default();
            return Err(format!("`{command}` differs at `{line}`\n{}", run(&format!("sed -n '/ {name}(PARAMETERS/,/^}}/p' random.c"))?));
        }
    }
    let regions = report["regions"].as_array().unwrap();
    let is_bug = |region: &&Value| {
        region["reasons"].as_array().unwrap().iter().any(|it| it["code"] == "unverified")
    };
    regions
        .iter()
        .find(is_bug)
        .map_or(Ok(regions.iter().filter(|it| it["patched"] == true).count()), |it| {
            Err(it.to_string())
        })
}
