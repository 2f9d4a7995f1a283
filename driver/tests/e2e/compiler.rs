//! Calls of the compiler go as they do with clang.

use crate::support::{
    Sandbox, entries_of_first_function, is_sampled, same_as_clang, same_as_clang_in, unit,
};

/// Defines tests that compare a script with clang's. `=> n` also expects `n` calls of `work`.
macro_rules! like_clang {
    ($($name:ident: $script:literal $(=> $calls:literal)?;)*) => {$(
        #[test]
        fn $name() {
            let _sandbox = $crate::support::same_as_clang($script);
            $(_sandbox.assert_work($calls);)?
        }
    )*};
}
pub(crate) use like_clang;

like_clang! {
    queries: "$CC --version; $CC -dumpmachine; $CXX -print-file-name=libstdc++.so; $CC -v; $CC || echo $?";
    implied_names: "mkdir d; mv hot.c d/hot.x.c; cp d/hot.x.c hot.c; $CC -c d/hot.x.c main.c; $CC hot.c main.o; ./a.out" => 1;
    standard_input: "echo __STDC__ | $CC -E -P -; $CC -x c - hot.c -o app < main.c; ./app" => 1;
    language_flags: "cp main.c main.txt; $CC -c hot.c; $CC -xc main.txt -x none hot.o -o app; ./app" => 1;
    c_as_cxx: "$CXX -x c++ main.c hot.c -o app; ./app; $CXX -c hot.c" => 1;
    earlier_stages_win: "$CC -Qunused-arguments -c -S hot.c; $CC -Qunused-arguments -E -c main.c | tail -3
        $CC -Qunused-arguments -c -MM hot.c; $CC -fsyntax-only main.c; $CC -c -emit-llvm main.c; cat hot.s";
    dependency_files: "mkdir o; touch h.h; $CC -include h.h -MMD -MP -c hot.c -o 'o/a b.o'; $CC -MMD -c hot.c main.c
        $CC -MMD -MF x.d -MT t -MQ '$u' -c hot.c; $CC -Wp,-MMD,k.d -c main.c -o o/k.o
        $CC -MMD main.c hot.c -o o/app; $CC -MD -MF - -c hot.c; tail -n 9 *.d o/*.d";
    special_outputs: "$CC -c hot.c -o /dev/null; $CC main.c hot.c -o /dev/null; $CC -c hot.c -o - | head -c 4";
    warnings_come_once: "echo 'int f(void) { int unused; return 0; }' > w.c; $CC -Wall -Wbogus -c w.c -lm
        $CC -Wall w.c main.c hot.c -o app; $CC -Wall -Werror -c w.c -o never.o || echo $?";
    errors: "echo 'int f( {' > bad.c; touch bad.o; $CC -c bad.c main.c || echo $?; $CC bad.c hot.c || echo $?
        $CC -c absent.c || echo $?; $CC -c main.c hot.c -o both.o || echo $?; $CC -c hot.c -o || echo $?
        $CC -c hot.c -fnonsense || echo $?; $CC -c hot.c -o absent/hot.o || echo $?";
    errors_in_a_pipe: "$CC -x c -c <(echo 'int f( {') -o pipe.o 2>/dev/null || echo $?";
    back_end_diagnostics: r#"echo 'void g(char *); void f(void) { char b[999]; g(b); }' > big.c
        $CC -Wframe-larger-than=100 -c big.c; echo 'void f(void) { __asm__("nonsense"); }' > asm.c
        $CC -c asm.c || echo $?"#;
    failed_link: "$CC -c main.c; $CC main.o -o app 2>log || echo $?; grep -c 'undefined reference to .work' log";
    assembler: r#"printf '.globl seven\nseven: mov $SEVEN, %%eax\nret\n.section .note.GNU-stack,"",@progbits\n' > s.S
        $CC -Werror -DSEVEN=7 -c s.S; $CC -Werror -DSEVEN=7 s.S main.c hot.c -o app; ./app"# => 1;
    response_files: r#"mkdir 'a b'; mv hot.c 'a b'; echo '-O2 @inner' > outer; echo '-c "a b/hot.c" -DX=#' > inner
        $CC @outer; $CC main.c hot.o -o app; ./app"# => 1;
    a_command_too_long_for_the_system: r#"{ printf -- -DLONG=; head -c 200000 /dev/zero | tr '\0' 1; } > long
        $CC @long main.c hot.c -o app; ./app"# => 1;
    names_that_are_not_text: r"d=$'caf\xe9'; mkdir -p $d/b; mv *.c $d; cd $d/b; $CC -DX=$d ../*.c -o $d; ./$d" => 1;
    files_as_editors_save_them: r#"mkdir 'a b,c' scratch 'scratch/t m,p'; export TMPDIR="$PWD/scratch/t m,p"
        { printf '\xef\xbb\xbf/* caf\xe9 */\n'; cat hot.c; } | sed 's/$/\r/' > 'a b,c/hot.c'
        $CC -MD main.c a*/hot.c -o 'my app'; './my app'"# => 1;
    external_assembler: "$CC -O2 -fno-integrated-as -Wl,--gc-sections main.c hot.c; ./a.out" => 1;
    freestanding: "echo 'void _start(void) { for (;;); }' > boot.c; $CC -ffreestanding -c boot.c; cksum boot.o";
    side_outputs: "$CC -g -gsplit-dwarf -fstack-usage -MJ hot.json -c hot.c; $CC -save-temps -c main.c
        $CC main.o hot.o -o app; ./app; cat hot.su" => 1;
    mapped_paths: r#"echo 'int puts(const char *); void name(void) { puts(__FILE__); }' > name.c
        $CC -ffile-prefix-map=$PWD=/x -fdebug-compilation-dir=/y $PWD/*.c -o app; ./app; grep -ac /x/name.c app >/dev/null"# => 1;
    without_debug_or_unwind_tables: "$CC -O2 -g0 -fno-asynchronous-unwind-tables -fomit-frame-pointer main.c hot.c; ./a.out" => 1;
    compressed_debug_information: "$CC -O2 -gdwarf-4 -gz main.c hot.c; ./a.out" => 1;
    sanitizers: "$CC -fsanitize=address,undefined main.c hot.c -o a; ./a; $CC -O2 -fsanitize=leak main.c hot.c -o b; ./b" => 2;
    sanitizers_still_report: "echo 'int main(int n, char **v) { int a[2] = {0}; return a[n + 1]; }' > over.c
        $CC -fsanitize=address over.c; ./a.out 2>&1 | grep -c 'ERROR: AddressSanitizer: stack-buffer-overflow'
        $CC -fsanitize=undefined over.c; ./a.out 2>&1 | grep 'runtime error'";
    sanitizers_that_own_signals: "$CC -fsanitize=undefined,thread main.c hot.c -o app; cksum app; test ! -e .parcc";
    coverage: "$CC --coverage -c main.c hot.c; $CC --coverage main.o hot.o -o app; ./app";
    other_targets: "echo 'int x;' > x.c; $CC --target=aarch64-linux-gnu -c x.c; cksum x.o; $CC -m32 -c x.c; cksum x.o";
    disabled: "PARCC_DISABLE=1 $CC -O2 main.c hot.c -o app; cksum app; test ! -e .parcc";
    existing_openmp: r#"printf 'unsigned work(void);\nint main(void) {\n#pragma omp parallel num_threads(2)\n#pragma omp single\nwork(); }' > main.c
        $CC -O2 -fopenmp main.c hot.c -o app; ./app"# => 1;
}

#[test]
fn colours_reach_a_terminal() {
    let sandbox = same_as_clang(
        "echo 'int f(void) { int unused; return 0; }' > w.c
        TERM=xterm script -qec \"$CC -Wall -c w.c\" /dev/null | tee scratch",
    );
    assert!(sandbox.run("cat scratch").contains('\x1b'));
}

#[test]
fn a_unit_has_its_own_files_and_compile_flags() {
    let sandbox = Sandbox::new();
    for header in ["inc/own.h", "vendor/theirs.h", "forced.h"] {
        sandbox.write(header, "");
    }
    sandbox.run(
        r#"ln -s inc link; printf '#include "own.h"\n#include <theirs.h>\n' >> hot.c
        $CC -O2 -D A=1 -Ilink -isystem vendor -include forced.h -MD -Wlogical-op -fwrapv hot.c main.c -L. -lm -Wl,-O1 -o app
        ./app"#,
    );
    let recorded = sandbox.recorded();
    let unit = unit(&recorded, "hot.c");
    let files: Vec<_> = unit.files.iter().map(|file| file.path.clone()).collect();
    assert_eq!(files, ["hot.c", "forced.h", "inc/own.h"].map(|name| sandbox.root.join(name)));
    let flags = "-O2 -D A=1 -Ilink -isystem vendor -include forced.h -fwrapv";
    assert_eq!(unit.flags, flags.split(' ').collect::<Vec<_>>());
}

#[test]
fn a_unit_sees_through_precompiled_headers() {
    for flags in [
        "-include-pch all.h.pch",
        "-include all.h",
        "-Xclang -include-pch -Xclang all.h.pch -Xclang -include -Xclang all.h",
    ] {
        let sandbox = same_as_clang(&format!(
            r#"echo '#include "inner.h"' > all.h; echo '#define INNER 1' > inner.h; echo 'int x = INNER;' >> hot.c
            $CC -x c-header all.h -o all.h.pch; $CC {flags} main.c hot.c -o app; ./app"#
        ));
        let recorded = sandbox.recorded();
        let unit = unit(&recorded, "hot.c");
        assert!(unit.files.iter().any(|file| file.path.ends_with("inner.h")), "{flags}");
        let flags = unit.flags.join(" ".as_ref()).into_string().unwrap();
        sandbox.run(&format!("for cc in clang-19 gcc; do $cc {flags} -fopenmp -O2 -c hot.c; done"));
    }
}

#[test]
fn inlined_calls_are_frames() {
    let sandbox = Sandbox::new();
    sandbox.run(
        r#"sed -i 's/^unsigned work/static inline __attribute__((always_inline)) &/' hot.c
        sed -i 's/^unsigned work.*/#include "hot.c"/' main.c; $CC -O2 main.c; ./a.out"#,
    );
    let recorded = sandbox.recorded();
    assert!(is_sampled(&recorded, &["main.c", "hot.c"]));
    let call = recorded.profile.frames.iter().find(|frame| frame.file.ends_with("main.c")).unwrap();
    assert_eq!((call.line, call.column), (7, 20));
}

#[test]
fn counted_loops_are_exact_and_still_vectorised() {
    let sandbox = Sandbox::empty().with("builds/vector.cpp");
    let vector_adds =
        sandbox.run("$CXX -O2 vector.cpp -o app; ./app; objdump -d app | grep -c addps");
    assert!(vector_adds.trim().parse::<u32>().unwrap() > 0);
    let recorded = sandbox.recorded();
    let unit = unit(&recorded, "vector.cpp");
    let counts = unit.counters.iter().zip(&recorded.profile.counts[&unit.id]);
    let first: Vec<_> =
        counts.filter(|(block, _)| block.function == 0).map(|(_, &count)| count).collect();
    // The entry and the loop's test, then its squares, for three calls with 1000 elements.
    assert_eq!(first, [3, 3003, 3 * 1001 * 1001]);
}

#[test]
fn unusual_control_flow_is_instrumented() {
    for level in ["-O0", "-O2"] {
        let script = format!("$CXX -std=c++20 {level} control_flow.cpp; ./a.out");
        let sandbox =
            same_as_clang_in(|| Sandbox::empty().with("builds/control_flow.cpp"), &script);
        assert_eq!(entries_of_first_function(&sandbox.recorded(), "control_flow.cpp"), 1_000_001);
    }
}

#[test]
fn without_a_temporary_folder_the_build_goes_on() {
    let said = Sandbox::new().run("TMPDIR=absent $CC -c hot.c 2>&1; $CC main.c hot.o; ./a.out");
    assert!(said.contains("set TMPDIR") && said.ends_with("\n42\n"), "{said}");
}

#[test]
fn a_missing_clang_is_named() {
    let error = Sandbox::new().error_of("PATH=$(dirname $(command -v parcc)) $CC -c hot.c");
    assert!(error.contains("clang-19 is not on PATH; install"), "{error}");
}
