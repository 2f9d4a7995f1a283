//! The runtime neither changes nor takes down its host. Each program under `tests/hosts/` holds one
//! hazard, and must behave as it does when clang builds it.

use crate::support::{Sandbox, entries_of_first_function, is_sampled, same_as_clang_in};

fn run_host(file: &str, script: &str) -> Sandbox {
    let compiler = if file.ends_with(".cpp") { "$CXX" } else { "$CC" };
    same_as_clang_in(
        || Sandbox::new().with(&format!("hosts/{file}")),
        &format!("$CC -O2 -c hot.c; {compiler} -O2 {file} hot.o -o app; {script}"),
    )
}

/// Defines tests in which `work` is called so often, and is sampled under its caller.
macro_rules! hosts {
    ($($name:ident: $file:literal => $calls:literal;)*) => {$(
        #[test]
        fn $name() {
            let sandbox = run_host($file, "./app");
            sandbox.assert_work($calls);
            assert!(is_sampled(&sandbox.recorded(), &[$file, "hot.c"]));
        }
    )*};
}

hosts! {
    threads: "threads.c" => 1;
    standard_threads: "threads.cpp" => 1;
    forks: "fork.c" => 4;
    exec: "exec.c" => 2;
    long_jumps: "longjmp.c" => 2;
    exceptions_and_late_destructors: "exceptions.cpp" => 3;
    deep_recursion: "recursion.c" => 2;
    tiny_stacks: "tiny_stack.c" => 1;
    replaced_library_functions: "replaced.c" => 1;
    errno_descriptors_and_folder: "process_state.c" => 2;
    sleeps_are_not_interrupted: "sleeps.c" => 1;
    work_in_signal_handlers_and_callbacks: "callbacks.c" => 2;
}

#[test]
fn any_ending_keeps_the_profile() {
    let script = "for how in _exit INT TERM KILL SEGV; do { env --default-signal ./app $how; } 2>/dev/null || echo $?; done";
    run_host("endings.c", script).assert_work(5);
}

#[test]
fn a_host_that_wants_the_sampling_signal_never_sees_it() {
    let sandbox = run_host("own_signals.c", "./app handle; ./app wait");
    assert_eq!(entries_of_first_function(&sandbox.recorded(), "hot.c"), 4);
}

#[test]
fn a_host_that_samples_could_kill_is_only_counted() {
    for file in ["small_signal_stack.c", "filtered.c"] {
        assert_eq!(entries_of_first_function(&run_host(file, "./app").recorded(), "hot.c"), 1);
    }
}

#[test]
fn libraries_come_and_go_in_any_host() {
    for host in ["$CC", "gcc"] {
        let script = format!(
            "$CC -O2 -fPIC -shared hot.c -o liba.so; $CC -O2 -fPIC -shared hot.c -o libb.so
            {host} unload.c -o app; ./app"
        );
        let sandbox = same_as_clang_in(|| Sandbox::new().with("hosts/unload.c"), &script);
        sandbox.assert_work(3);
    }
}

#[test]
fn sampling_goes_on_when_the_sampling_library_is_unloaded() {
    let sandbox = Sandbox::new().with("hosts/unload.c");
    sandbox.run(
        "cp hot.c second.c; $CC -fPIC -shared hot.c -o liba.so; $CC -fPIC -shared second.c -o libb.so
        gcc unload.c -o app; ./app",
    );
    assert!(is_sampled(&sandbox.recorded(), &["second.c"]));
}

#[test]
fn an_unwritable_state_gives_one_warning() {
    let sandbox = Sandbox::new();
    sandbox.run("$CC -fPIC -shared hot.c -o libhot.so; $CC main.c ./libhot.so -o app");
    for obstacle in ["ulimit -f 8", "export PARCC_DIR=hot.c/state"] {
        let output = sandbox.shell(&format!("{obstacle}; ./app"));
        let warning = sandbox.text(&output.stderr);
        assert!(output.status.success() && output.stdout == b"42\n", "{output:?}");
        assert!(
            warning.starts_with("parcc: warning: this run is not profiled")
                && warning.lines().count() == 1,
            "{warning}"
        );
    }
    sandbox.run("./app");
    sandbox.assert_work(1);
    assert!(sandbox.recorded().warnings.is_empty());
}
