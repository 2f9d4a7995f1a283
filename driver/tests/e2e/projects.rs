//! Where the state goes, how subcommands find it, and the subcommands that look after it.

use crate::support::{Sandbox, link};
use parcc_config::Project;

#[test]
fn the_state_ignores_itself_in_git() {
    let script =
        "git add .; $CC main.c hot.c -o ../app; ../app; git ls-files --others --exclude-standard";
    assert_eq!(Sandbox::new().run(script), "42\n");
}

#[test]
fn a_state_that_a_run_makes_again_ignores_itself_too() {
    let script = "git add .; $CC main.c hot.c -o ../app; parcc clean; ../app; ls .parcc
        git ls-files --others --exclude-standard; parcc clean; test ! -e .parcc";
    assert_eq!(Sandbox::new().run(script), "42\nprofiles\n");
}

#[test]
fn an_unwritable_state_does_not_stop_a_link() {
    let said = Sandbox::new().run("PARCC_DIR=hot.c/state $CC main.c hot.c -o app 2>&1; ./app");
    assert!(
        said.starts_with("parcc: warning: app will not be profiled: cannot write to"),
        "{said}"
    );
    assert!(said.ends_with("set PARCC_DIR to a writable folder\n42\n"), "{said}");
}

#[test]
fn a_project_is_found_from_its_folders_and_its_builds() {
    let sandbox = Sandbox::new();
    sandbox.run("mkdir -p src/deep ../build/sub; mv *.c src; cd ../build; $CC ../project/src/*.c -o sub/app");
    for folder in [".", "src/deep", "../build", "../build/sub"] {
        assert_eq!(
            Project::discover(&sandbox.root.join(folder)).unwrap().root,
            sandbox.root,
            "{folder}"
        );
    }
}

#[test]
fn without_git_the_root_is_the_common_folder() {
    let sandbox = Sandbox::new();
    sandbox.run("rm -rf .git; mkdir -p src/a src/b; mv hot.c src/a; mv main.c src/b; $CC src/*/*.c; ./a.out");
    assert_eq!(Project::discover(&sandbox.root).unwrap().root, sandbox.root.join("src"));
    sandbox.assert_work(1);
}

#[test]
fn several_programs_share_their_units() {
    let sandbox = Sandbox::new();
    sandbox.run("cp main.c other.c; $CC -c hot.c; $CC main.c hot.o -o a & $CC other.c hot.o -o b; wait; ./a; ./b");
    sandbox.assert_work(2);
    let recorded = sandbox.recorded();
    assert_eq!((recorded.links.len(), recorded.units.len()), (2, 3));
}

#[test]
fn a_copied_project_forgets_the_original() {
    let sandbox = Sandbox::new();
    sandbox.run("cp -r . ../original; cd ../original; $CC main.c hot.c -o old; ./old; cp -r .parcc ../project");
    sandbox.run("$CC main.c hot.c -o new; ./new");
    let recorded = sandbox.recorded();
    assert_eq!((recorded.links.len(), link(&recorded, "new").units.len()), (1, 2));
}

#[test]
fn objects_of_a_moved_project_do_not_bring_its_folder_back() {
    let script = "$CC -c main.c hot.c; mv ../project ../moved; $CC main.o hot.o; ./a.out; ls ..";
    assert_eq!(Sandbox::new().run(script), "42\nmoved\n");
}

#[test]
fn the_environment_moves_the_state() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "mkdir ../state; touch ../state/mine; PARCC_DIR=../state $CC main.c hot.c -o app; ./app; test ! -e .parcc
        export PARCC_DIR=../state; parcc analyze; parcc clean; test -e ../state/mine; test ! -e ../state/units",
    );
}

#[test]
fn clean_drops_the_state() {
    let sandbox = Sandbox::new();
    sandbox.run("$CC main.c hot.c -o app; ./app; mkdir sub; cd sub; parcc clean; parcc clean; test ! -e ../.parcc");
    assert!(sandbox.error_of("parcc analyze").contains("nothing has been built"));
}

#[test]
fn doctor_passes_here_and_names_what_is_missing() {
    let sandbox = Sandbox::empty();
    assert!(sandbox.run("parcc doctor").lines().all(|line| line.starts_with("ok")));
    let findings = sandbox.run("PARCC_FALLBACK_CXX=absent parcc doctor || echo status $?");
    assert!(
        findings.contains("FAILED  fallback C++ compiler: absent")
            && findings.ends_with("status 1\n"),
        "{findings}"
    );
}
