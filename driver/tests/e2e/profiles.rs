//! Runs add up, and bad state gets one clear error.

use crate::support::Sandbox;

fn built() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("$CC -O2 main.c hot.c -o app");
    sandbox
}

#[track_caller]
fn assert_analysis_fails(sandbox: &Sandbox, parts: &[&str]) {
    let error = sandbox.error_of("parcc analyze");
    assert!(parts.iter().all(|part| error.contains(part)), "{error}");
}

#[test]
fn many_runs_at_once_lose_nothing() {
    let sandbox = built();
    sandbox.run("for round in 1 2; do for run in $(seq 12); do ./app & done; wait; done");
    sandbox.assert_work(24);
    assert_eq!(sandbox.recorded().profile.runs, 24);
}

#[test]
fn runs_one_after_another_share_a_file() {
    let sandbox = built();
    assert_eq!(sandbox.run("./app; ./app; ls .parcc/profiles | wc -l"), "42\n42\n1\n");
    sandbox.assert_work(2);
}

#[test]
fn profiles_from_other_hosts_merge() {
    let sandbox = built();
    sandbox.run("./app; PARCC_DIR=../elsewhere ./app; cp ../elsewhere/profiles/* .parcc/profiles/other-host.profile");
    sandbox.assert_work(2);
}

#[test]
fn a_new_build_starts_a_new_profile_and_the_same_build_does_not() {
    let sandbox = built();
    sandbox.run("./app; $CC -O2 main.c hot.c -o app; ./app");
    sandbox.assert_work(2);
    sandbox.run("echo >> hot.c; $CC -O2 main.c hot.c -o app; ./app");
    sandbox.assert_work(1);
    assert_eq!(sandbox.recorded().units.len(), 2);
}

#[test]
fn nothing_built() {
    assert_analysis_fails(&Sandbox::new(), &["nothing has been built", "CC=parcc"]);
}

#[test]
fn no_profile_yet() {
    assert_analysis_fails(&built(), &["no profile yet", "run ./app"]);
}

#[test]
fn an_edited_header() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "touch size.h; $CC -include size.h main.c hot.c -o app; ./app; echo '#define N 2' > size.h",
    );
    assert_analysis_fails(&sandbox, &["./size.h has changed since ./app was built", "rebuild"]);
}

#[test]
fn a_build_that_was_removed_with_its_generated_header() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "mkdir b; touch b/made.h; $CC -include b/made.h main.c hot.c -o b/app; b/app; rm -r b",
    );
    assert_analysis_fails(&sandbox, &["./b/made.h, a source of ./b/app, is gone", "rebuild"]);
}

#[test]
fn an_outdated_program_counts_only_while_it_is_there() {
    let sandbox = built();
    sandbox.run("./app; echo >> hot.c; $CC main.c hot.c -o newer; ./newer");
    assert_analysis_fails(&sandbox, &["./hot.c has changed since ./app was built"]);
    sandbox.run("rm app");
    sandbox.assert_work(1);
}

#[test]
fn a_truncated_profile() {
    let sandbox = built();
    for size in ["-8", "5000", "3"] {
        sandbox
            .run(&format!("rm -f .parcc/profiles/*; ./app; truncate -s {size} .parcc/profiles/*"));
        assert_analysis_fails(&sandbox, &[".profile is truncated", "run the program again"]);
    }
}

#[test]
fn damaged_and_foreign_profiles_are_named_and_skipped() {
    let sandbox = built();
    sandbox.run(
        r"./app; cd .parcc/profiles; whole=$(ls); echo text > a
        change() { cp $whole $1; printf '\377\377\377\377' | dd of=$1 bs=1 seek=$2 conv=notrunc; }
        change b 8; change c 16; change d 84; head -c 100 $whole > e",
    );
    sandbox.assert_work(1);
    let warnings = sandbox.recorded().warnings;
    let expected = [
        "/a is not one of",
        "/b is from another version",
        "/c is from another build",
        "/d is damaged",
        "/e is truncated",
    ];
    assert_eq!(warnings.len(), expected.len());
    assert!(
        warnings.iter().zip(expected).all(|(warning, part)| warning.contains(part)),
        "{warnings:?}"
    );
}

#[test]
fn a_run_passes_over_a_damaged_file() {
    let sandbox = built();
    sandbox.run("./app; truncate -s 4096 .parcc/profiles/*; ./app");
    sandbox.assert_work(1);
}

#[test]
fn a_damaged_unit() {
    let sandbox = built();
    sandbox.run("./app; truncate -s 100 .parcc/units/*");
    assert_analysis_fails(&sandbox, &["./.parcc/units/", "truncated", "parcc clean"]);
}

#[test]
fn an_unknown_setting_stops_the_analysis_but_not_the_build() {
    let sandbox = Sandbox::new();
    sandbox.write("parcc.toml", "assume = []\nthreads = 4\n");
    sandbox.run("$CC main.c hot.c -o app; ./app");
    assert_analysis_fails(&sandbox, &["./parcc.toml:2", "unknown key `threads`"]);
}
