//! Builds the runtime and the tracer, which parcc embeds, and gives parcc its second name.

use std::env::{var, var_os};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    let output = PathBuf::from(var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    build_object(&output, "runtime", "--cfg=parcc_standalone");
    build_object(&output, "tracer", "--cfg=parcc_tracer");
    // Cargo cannot name a program `parc++`, so that is a link to `parcc`.
    let built_programs = output.ancestors().nth(3).map(Path::to_path_buf);
    for folder in built_programs.into_iter().chain(installed_programs()) {
        let link = folder.join("parc++");
        let made = std::fs::create_dir_all(&folder).and(std::os::unix::fs::symlink("parcc", &link));
        if made.is_err() && !link.is_symlink() {
            println!("cargo::warning=cannot make {}; link it to parcc by hand", link.display());
        }
    }
    if var("PROFILE").is_ok_and(|profile| profile == "release") {
        // A path that never exists: each installation may have another destination.
        println!("cargo::rerun-if-changed=each-installation");
    }
}

fn build_object(output: &Path, name: &str, configuration: &str) {
    println!("cargo::rerun-if-changed=../runtime");
    let (built, object) =
        (output.join(format!("{name}-with-debug-info.o")), output.join(format!("{name}.o")));
    let mut emit = OsString::from("--emit=obj=");
    emit.push(&built);
    let mut cargo = Command::new(var_os("CARGO").expect("cargo sets CARGO"));
    cargo.args(["rustc", "--package=parcc-runtime", "--lib", "--profile=runtime"]);
    cargo.args(["--crate-type=staticlib", "--", configuration]).arg(emit);
    // The outer cargo holds the lock on its own folders.
    cargo.envs(
        ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, output.join("target"))),
    );
    // The object runs in users' programs, so it takes none of this build's flags or tools.
    for name in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER"] {
        cargo.env_remove(name);
    }
    run(&mut cargo);
    run(Command::new("objcopy").arg("--strip-debug").args([built, object]));
}

fn run(command: &mut Command) {
    let status = command.status().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(status.success(), "{command:?} failed");
}

/// The folder into which the `cargo install` that runs this script, if it is one, will put parcc.
fn installed_programs() -> Option<PathBuf> {
    let cargo = Path::new("/proc").join(std::os::unix::process::parent_id().to_string());
    let command = std::fs::read_to_string(cargo.join("cmdline")).ok()?;
    let mut words = command.split('\0').skip_while(|&word| word != "install").peekable();
    words.peek()?;
    let mut words = words
        .flat_map(|word| word.strip_prefix("--root=").map_or([word, ""], |root| ["--root", root]));
    let given =
        words.find(|&word| word == "--root").and_then(|_| words.find(|word| !word.is_empty()));
    let root = given.map(OsString::from).or(var_os("CARGO_INSTALL_ROOT")).or(var_os("CARGO_HOME"));
    let root = root.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cargo")))?;
    Some(cargo.join("cwd").read_link().ok()?.join(root).join("bin"))
}
