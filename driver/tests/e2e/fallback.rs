//! Builds that work with gcc work with parcc.

use crate::support::{Sandbox, link, unit};

const NESTED_FUNCTION: &str =
    "int outer(int x) { int inner(void) { return x; } return inner(); }\n";

#[test]
fn harmless_gcc_flags_are_dropped() {
    let sandbox = Sandbox::new();
    let flags = "-O2 -Werror -fno-ipa-sra -finline-limit=9 --param max-unroll-times=2 -Wduplicated-cond -flto=2";
    assert_eq!(sandbox.run(&format!("$CC {flags} main.c hot.c -o app 2>&1; ./app")), "42\n");
    sandbox.assert_work(1);
}

#[test]
fn what_clang_cannot_build_is_built_by_gcc_and_named() {
    let sandbox = Sandbox::new();
    sandbox.write("nested.c", NESTED_FUNCTION);
    let script = "$CC -O2 -MMD -c nested.c; ar rc libn.a nested.o; $CC main.c hot.c -u outer libn.a -Wl,--gc-sections -s";
    assert_eq!(
        sandbox.run(&format!("{{ {script}; }} 2>&1; ./a.out; cat nested.d")),
        "42\nnested.o: nested.c\n"
    );
    let recorded = sandbox.recorded();
    let link = link(&recorded, "a.out");
    assert_eq!(link.missing[0].source, sandbox.root.join("nested.c"));
    assert!(link.missing[0].reason.contains("function definition is not allowed here"));
    assert!(link.foreign_names.contains("outer"));
}

#[test]
fn a_flag_that_matters_sends_the_file_and_the_link_to_gcc() {
    let sandbox = Sandbox::new();
    sandbox.run("$CC -c hot.c; $CC -fplan9-extensions main.c hot.o -o app; ./app");
    sandbox.assert_work(1);
    assert!(link(&sandbox.recorded(), "app").missing[0].reason.contains("-fplan9-extensions"));
}

#[test]
fn old_c_that_gcc_allows_is_still_profiled() {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", "main() { return work() != 42; }\n");
    let said = sandbox.run("$CC main.c hot.c -o app 2>&1; ./app");
    assert!(said.contains("warning") && !said.contains("error"), "{said}");
    let recorded = sandbox.recorded();
    assert!(link(&recorded, "app").missing.is_empty());
    assert!(!unit(&recorded, "main.c").counters.is_empty());
}

#[test]
fn the_environment_names_the_fallback() {
    let sandbox = Sandbox::new();
    sandbox.write("nested.c", NESTED_FUNCTION);
    sandbox.write("other", "#!/bin/sh\necho other\nexec gcc \"$@\"\n");
    assert_eq!(sandbox.run("chmod +x other; PARCC_FALLBACK_CC=./other $CC -c nested.c"), "other\n");
    assert_eq!(sandbox.run("PARCC_FALLBACK_CC=absent $CC -c nested.c || echo $?"), "1\n");
}

#[test]
fn parcc_under_the_name_gcc_is_not_its_own_fallback() {
    let sandbox = Sandbox::new();
    sandbox.write("nested.c", NESTED_FUNCTION);
    sandbox.run("mkdir bin; ln -s $(command -v parcc) bin/gcc; PATH=$PWD/bin:$PATH gcc nested.c main.c hot.c; ./a.out");
    assert_eq!(link(&sandbox.recorded(), "a.out").missing.len(), 1);
}

#[test]
fn probes_learn_what_clang_can_build() {
    let sandbox = Sandbox::new();
    sandbox.write("conftest.c", NESTED_FUNCTION);
    assert_eq!(sandbox.run("$CC -c conftest.c || echo $?"), "1\n");
}

#[test]
fn preprocessed_text_is_built_and_named() {
    let sandbox = Sandbox::new();
    sandbox.run("$CC -E main.c -o main.i; $CC main.i hot.c -o app; ./app");
    assert!(link(&sandbox.recorded(), "app").missing[0].reason.contains("preprocessed"));
}
