//! One small project, built by each build system. Their probes must leave nothing behind.

use crate::support::{Sandbox, is_sampled};

/// Builds and runs the project under `tests/builds/NAME`, which puts `hot.c` in a shared library.
#[track_caller]
fn build(name: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::new().with(&format!("builds/{name}"));
    sandbox.run(script);
    sandbox.assert_work(1);
    let recorded = sandbox.recorded();
    assert!(is_sampled(&recorded, &["main.c", "hot.c"]));
    let is_own = |source: &std::path::Path| source.parent() == Some(&sandbox.root);
    assert!(recorded.units.iter().all(|unit| is_own(&unit.source)));
    assert_eq!(recorded.warnings, [""; 0]);
    sandbox
}

#[test]
fn cmake_with_make_outside_the_tree() {
    build(
        "cmake",
        r#"unset CC CXX; cmake --toolchain "$(parcc toolchain)" -B ../build; cd ../build; make -j2; ./app; parcc analyze"#,
    );
}

#[test]
fn cmake_with_ninja_installed() {
    let sandbox = build(
        "cmake",
        "cmake -GNinja -B build -DCMAKE_BUILD_TYPE=Release; ninja -C build -j2
        cmake --install build --prefix ../usr --strip; LD_LIBRARY_PATH=../usr/lib ../usr/bin/app",
    );
    assert!(sandbox.run("ninja -C build").contains("no work to do"));
}

#[test]
fn meson() {
    build("meson", "meson setup build; ninja -C build -j2; build/app");
}

#[test]
fn autotools_with_libtool() {
    build("autotools", "autoreconf -i; mkdir build; cd build; ../configure; make -j2; ./app");
}

#[test]
fn a_hand_written_probe_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run("echo 'int main(void) {}' > try.c; $CC try.c -o try; ./try; rm try try.c; $CC main.c hot.c; ./a.out");
    let recorded = sandbox.recorded();
    assert_eq!((recorded.links.len(), recorded.profile.runs, recorded.warnings.len()), (1, 1, 0));
}
