//! `parcc explain`, and the effects that users declare for library functions.

use crate::support::Sandbox;

const CLONED: &str = "\
#include <stdio.h>
unsigned a[100];
static void filter(int n, int is_recursive) {
    for (int i = 1; i < n; i++)
        a[i] += is_recursive ? a[i / 2] : i;
}
int main(int argc, char **argv) {
    filter(50 * argc, 0);
    if (argv[1]) filter(100, 1);
    for (int i = 1; i < 100; i++)
        a[i] ^= a[i - 1];
    printf(\"%u\\n\", a[99]);
}
";

fn cloned() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("app.c", CLONED);
    sandbox.run("$CC -O2 app.c -o app; ./app; parcc analyze --all");
    sandbox
}

#[test]
fn a_clone_is_explained_by_its_constants() {
    let text = cloned().run("parcc explain app.c:4");
    assert!(
        text.contains("guarded, patched") && text.contains("is_recursive == 0, from app.c:8"),
        "{text}"
    );
}

#[test]
fn a_region_is_found_by_its_place_or_its_id() {
    let sandbox = cloned();
    let text = sandbox.run("mkdir sub; cd sub; parcc explain ../app.c:10");
    assert!(text.contains("may write a part of `a`"), "{text}");
    let id = text.split(['(', ')']).nth(1).unwrap();
    assert_eq!(sandbox.run(&format!("parcc explain {id}")), text);
    assert!(sandbox.run("! parcc explain app.c:2 2>&1").contains("no region `app.c:2`"));
}

#[test]
fn declared_effects_stand_in_for_code_without_ir() {
    let sandbox = Sandbox::empty();
    sandbox.write("library.c", "int look_up(const int *table, int i) { return table[i % 4]; }");
    sandbox.write(
        "app.c",
        "int look_up(const int *, int);
        int main(int argc, char **argv) {
            int table[4] = {argc}, out[100];
            for (int i = 0; i < 100; i++)
                out[i] = look_up(table, i);
            return out[1] + !argv;
        }",
    );
    sandbox.run("gcc -c library.c; $CC -O2 app.c library.o -o app; ./app");
    let verdict = |effects: &str| {
        sandbox.write("parcc.toml", effects);
        sandbox.run("parcc analyze --all >/dev/null; parcc explain app.c:4")
    };
    assert!(verdict("").contains("calls `look_up`"));
    assert!(verdict("[functions.look_up]\nreads = [1]").contains("proven, patched"));
    assert!(verdict("[functions.look_up]\nwrites = [1]").contains("blocked"));
    assert!(verdict("[functions.look_up]\nreads = [1]\nordered = true").contains("blocked"));
}
