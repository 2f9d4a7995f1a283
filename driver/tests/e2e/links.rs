//! The ways of linking, and what a link records of code without IR.

use crate::compiler::like_clang;
use crate::support::{Sandbox, is_sampled, link};

like_clang! {
    archive_members_of_one_name: "mkdir a b; echo 'int other;' > o.c; $CC -c o.c -o a/x.o; $CC -c hot.c -o b/x.o
        ar qcs libx.a a/x.o b/x.o; rm -r a b; $CC main.c -L. -lx; ./a.out" => 1;
    thin_archives: "$CC -c hot.c main.c; ar rcsT libx.a hot.o main.o; $CC libx.a; ./a.out" => 1;
    static_programs: "$CC -c main.c hot.c; for how in -static -static-pie -no-pie; do $CC $how main.o hot.o -o app$how; ./app$how; done" => 3;
    each_linker_collecting_sections: "$CC -O2 -ffunction-sections -fdata-sections -c main.c hot.c
        for ld in bfd gold lld; do $CC -fuse-ld=$ld -Wl,--gc-sections main.o hot.o -o $ld; ./$ld; done" => 3;
    link_time_optimisation: "for how in full thin; do for ld in bfd lld; do
        $CC -O2 -flto=$how -fuse-ld=$ld main.c hot.c -o $how$ld; ./$how$ld; done; done" => 4;
    relocatable_links: "$CC -r main.c hot.c -o both.o; $CC both.o; ./a.out" => 1;
    stripped_at_link: "$CC -s main.c hot.c -o a; $CC -Wl,-O1,--strip-all main.c hot.c -o b; ./a; ./b; nm a b" => 2;
    stripped_and_moved: "$CC main.c hot.c -o app; mkdir ../bin; install -s app ../bin; rm app; cd /; $OLDPWD/../bin/app" => 1;
    without_libc: r#"echo 'void _start(void) { __asm__("mov $60, %eax; mov $3, %edi; syscall"); }' > bare.c
        $CC -nostdlib -static bare.c -o bare; ./bare || echo $?; $CC -nostartfiles bare.c -o bare; ./bare || echo $?"#;
    raw_images: "echo 'void _start(void) { for (;;); }' > boot.c
        $CC -nostdlib -static -s -Wl,--oformat=binary boot.c -o boot; test -s boot";
    libraries_alone: "$CC -c main.c hot.c; ar rc libx.a main.o hot.o; $CC -L. -lx; ./a.out" => 1;
    libc_named_by_hand: r#"at() { $CC -print-file-name=$1; }; $CC -fPIC -c hot.c
        $CC -shared -nostdlib $(at crti.o) $(at crtbeginS.o) hot.o -lc $(at crtendS.o) $(at crtn.o) -o libhot.so
        $CC main.c ./libhot.so; ./a.out"# => 1;
    libraries_export_nothing_more: "$CC -fPIC -shared -Wl,-z,defs hot.c -o libhot.so; nm -D --defined-only -j libhot.so";
    own_dependency_file: "$CC main.c hot.c -Wl,--dependency-file=app.d -o app; ./app; grep -c parcc-runtime app.d || :" => 1;
    objects_link_without_parcc: "$CC -c main.c hot.c; gcc main.o hot.o; ./a.out";
}

#[test]
fn stacks_cross_shared_libraries() {
    let sandbox = Sandbox::new();
    sandbox
        .run("$CC -O2 -fPIC -shared hot.c -o libhot.so; $CC -O2 main.c ./libhot.so -o app; ./app");
    let recorded = sandbox.recorded();
    assert!(is_sampled(&recorded, &["main.c", "hot.c"]));
    assert_eq!(recorded.profile.runs, 1);
    let (library, program) = (link(&recorded, "libhot.so"), link(&recorded, "app"));
    assert!(library.is_shared_library && !program.is_shared_library);
    assert!(library.foreign_names.contains("work"));
}

#[test]
fn a_library_of_another_project_reports_to_its_own() {
    let (program, library) = (Sandbox::new(), Sandbox::new());
    library.run("$CC -fPIC -shared hot.c -o libhot.so");
    program.run(&format!("$CC main.c {}/libhot.so; ./a.out", library.root.display()));
    library.assert_work(1);
    assert!(is_sampled(&program.recorded(), &["main.c"]));
}

#[test]
fn only_kept_archive_members_are_units() {
    let sandbox = Sandbox::new();
    sandbox.run("echo 'int unused;' > u.c; $CC -c hot.c u.c; ar rc libx.a u.o hot.o; $CC main.c libx.a; ./a.out");
    let sources: Vec<_> = sandbox.recorded().units.into_iter().map(|unit| unit.source).collect();
    assert_eq!(sources, ["main.c", "hot.c"].map(|name| sandbox.root.join(name)));
}

/// Whether `work` is a foreign name after a script has linked `app`. `user.c` calls it.
fn is_work_foreign(script: &str) -> bool {
    let sandbox = Sandbox::new();
    sandbox.write("user.c", "unsigned work(void);\nunsigned use(void) { return work(); }\n");
    sandbox.run(&format!("$CC -c main.c hot.c; {script}; ./app"));
    link(&sandbox.recorded(), "app").foreign_names.contains("work")
}

#[test]
fn names_used_by_code_with_ir_alone_are_not_foreign() {
    for flags in
        ["", "-fuse-ld=gold", "-fuse-ld=lld", "-flto", "-flto=thin -fuse-ld=lld", "-static -s"]
    {
        assert!(!is_work_foreign(&format!("$CC {flags} main.o hot.o user.c -o app")), "{flags}");
    }
}

#[test]
fn names_that_code_without_ir_can_use_are_foreign() {
    for script in [
        "gcc -c user.c -o 'a b#.o'; $CC main.o hot.o 'a b#.o' -o app",
        "gcc -c user.c -o 'a b#$.o'; $CC -fuse-ld=lld main.o hot.o 'a b#$.o' -o app",
        "gcc -c user.c; $CC -fuse-ld=gold main.o hot.o user.o -o app",
        "gcc -c user.c; ar rc libu.a user.o; $CC main.o hot.o -u use -L. -lu -o app",
        "gcc -c user.c; ar rcT libu.a user.o; $CC main.o hot.o -u use libu.a -o app",
        "gcc -c user.c; ld -r user.o hot.o -o both.o; $CC main.o both.o -o app",
        "gcc -c user.c; ld.lld-19 -r user.o hot.o -o both.o; $CC main.o both.o -o app",
        "gcc -S user.c; $CC main.o hot.o user.s -o app",
        "clang-19 -flto -c user.c; $CC -flto main.o hot.o user.o -o app",
        "gcc -fPIC -shared user.c -o libu.so; $CC main.o hot.o ./libu.so -o app",
        "$CC -rdynamic main.o hot.o -o app",
        "$CC -Wl,-fini,work main.o hot.o -o app",
        "echo 'other = work;' > script.ld; $CC main.o hot.o script.ld -o app",
    ] {
        assert!(is_work_foreign(script), "{script}");
    }
}

#[test]
fn wrapped_names_are_redirected() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "wrap.c",
        "unsigned __real_work(void);\nunsigned __wrap_work(void) { return __real_work() + 1; }\n",
    );
    assert_eq!(sandbox.run("$CC main.c hot.c wrap.c -Wl,--wrap,work -o app; ./app"), "43\n");
    let recorded = sandbox.recorded();
    let names: Vec<_> = link(&recorded, "app").redirected_names.iter().collect();
    assert_eq!(names, ["__real_work", "__wrap_work", "work"]);
}
