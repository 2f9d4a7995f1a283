//! Checks the verdict written beside each loop in `tests/loops`, then applies, builds and runs the
//! patches. `tests/loops/README.md` describes the files.

#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "../e2e/support.rs"]
mod support;

use serde_json::Value;
use std::path::Path;
use support::{RACE_DETECTOR, Sandbox};

datatest_stable::harness! {
    { test = check, root = "../tests/loops", pattern = r"^([^/]+|[^/]+/main)\.(c|cpp)$" },
}

const GRADES: [&str; 4] = ["proven", "guarded", "assumed", "blocked"];

fn check(path: &Path) -> datatest_stable::Result<()> {
    let case = if path.file_stem().is_some_and(|stem| stem == "main") {
        path.parent().unwrap()
    } else {
        path
    };
    let sandbox = Sandbox::empty().with(case.strip_prefix("../tests")?.to_str().unwrap());
    let text = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
    let settings = |key: &str| {
        text.lines()
            .filter_map(|line| Some(line.split_once(&format!("// {key}:"))?.1.trim()))
            .collect::<Vec<_>>()
    };
    let runs = Some(settings("run")).filter(|runs| !runs.is_empty()).unwrap_or(vec![""]);
    let (flags, is_cxx) =
        (settings("flags").join(" "), path.extension().is_some_and(|extension| extension == "cpp"));
    let [parcc, clang, gcc, sources] = if is_cxx {
        ["parc++", "clang++-19", "g++", "*.cpp"]
    } else {
        ["parcc", "clang-19", "gcc", "*.c"]
    };
    let build = |compiler: &str, more: &str, output: &str| {
        sandbox.run(&format!("{compiler} -O1 {flags} {more} {sources} -o {output} -lm"))
    };
    let observe = |command: &str| {
        runs.iter()
            .map(|run| sandbox.run(&format!("{command} {run} 2>&1 || echo status $?")))
            .collect::<Vec<_>>()
    };

    build(parcc, "", "profiled");
    sandbox.shell(&format!("./profiled {}", runs[0]));
    let printed = sandbox.run(&format!("parcc analyze --all {}", settings("analyze").join(" ")));
    let report: Value = serde_json::from_str(&sandbox.run("cat .parcc/report.json"))?;
    assert!(!report["regions"].as_array().unwrap().is_empty(), "{printed}");
    check_verdicts(&sandbox, &report, &printed);
    if report["patches"].as_array().unwrap().is_empty() {
        return Ok(());
    }

    sandbox.run("cp -r .parcc/patches patches");
    runs.iter().for_each(|run| _ = sandbox.shell(&format!("PARCC_TRACE=all ./profiled {run}")));
    let traced = sandbox.run("parcc analyze --all >&2; cat .parcc/report.json");
    assert!(traced.contains("\"complete\"") && !traced.contains("contradicted"), "{traced}");

    // A second configuration is one that the patch was not made for.
    let configurations = [""].into_iter().chain(settings("rebuild")).collect::<Vec<_>>();
    let serial = |more: &&str| (build(clang, more, "serial"), observe("./serial")).1;
    let expected: Vec<_> = configurations.iter().map(serial).collect();
    let patches = sandbox.run("cat patches/*.patch; git apply --whitespace=nowarn patches/*.patch");
    for (more, expected) in configurations.iter().zip(expected) {
        build(gcc, &format!("{more} -fopenmp"), "by-gcc");
        build(clang, &format!("{more} -fopenmp -g -fsanitize=thread"), "by-clang");
        build(gcc, more, "without-openmp");
        for command in [
            "./without-openmp",
            "OMP_NUM_THREADS=1 ./by-gcc",
            "OMP_NUM_THREADS=7 ./by-gcc",
            &format!("OMP_NUM_THREADS=3 {RACE_DETECTOR} ./by-clang"),
        ] {
            assert_eq!(observe(command), expected, "{command} {more}\n{patches}");
        }
    }
    Ok(())
}

fn check_verdicts(sandbox: &Sandbox, report: &Value, printed: &str) {
    let marked = sandbox.run(&format!("grep -arnoE '// ({})(: [a-z-]+)?' --exclude-dir=.parcc --include='*.[ch]' --include='*.[ch]pp' . || true", GRADES.join("|")));
    let mut wrong = Vec::new();
    for mark in marked.lines() {
        let (place, verdict) = mark.split_once(":// ").unwrap();
        let (grade, code) =
            verdict.split_once(": ").map_or((verdict, None), |(grade, code)| (grade, Some(code)));
        let is_there = |region: &&Value| {
            format!("./{}:{}", region["file"].as_str().unwrap(), region["line"]) == place
        };
        let region =
            report["regions"].as_array().unwrap().iter().filter(is_there).min_by_key(|region| {
                (
                    (region["pattern"] == "tasks") != (code == Some("tasks")),
                    region["column"].as_u64(),
                )
            });
        let region = region.unwrap_or_else(|| panic!("no region at {place}\n{printed}"));
        let has_code = |code| {
            region["reasons"].as_array().unwrap().iter().any(|reason| reason["code"] == code)
        };
        if region["grade"] != grade || !code.is_none_or(|code| code == "tasks" || has_code(code)) {
            wrong.push(format!(
                "{mark}, but is {} {} {}",
                region["grade"], region["guard"], region["reasons"]
            ));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
