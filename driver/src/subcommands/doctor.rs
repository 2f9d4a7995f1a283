//! `parcc doctor`.

use crate::tools;
use anyhow::{Context, Result, ensure};
use parcc_config::Project;
use parcc_model::build::Language;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// Valid as C and as C++. It uses 50 ms of processor time, enough for a sample at any tick rate.
/// It seldom reads the clock, which on a busy machine can end its time slice before each tick.
const BUSY_PROGRAM: &str = "#include <time.h>
int main(void) {
    while (clock() < CLOCKS_PER_SEC / 20)
        for (volatile int i = 0; i < 20000000; i++) {}
    return 0;
}
";
const OPENMP_PROGRAM: &str = "#include <omp.h>
int main(void) { return omp_get_max_threads() < 1; }
";

pub fn run() -> ExitCode {
    let path = |found: Result<PathBuf>| found.map(|path| path.display().to_string());
    let checks: [(&str, &dyn Fn() -> Result<String>); 9] = [
        ("clang", &|| path(tools::clang(Language::C))),
        ("clang++", &|| path(tools::clang(Language::Cxx))),
        ("fallback C compiler", &|| path(tools::fallback(Language::C))),
        ("fallback C++ compiler", &|| path(tools::fallback(Language::Cxx))),
        ("objcopy", &|| path(tools::objcopy())),
        ("profiling C", &|| profile("parcc", "main.c")),
        ("profiling C++", &|| profile("parc++", "main.cpp")),
        ("OpenMP", &openmp),
        ("project", &|| path(Project::discover(Path::new(".")).map(|project| project.root))),
    ];
    let mut status = ExitCode::SUCCESS;
    for (name, check) in checks {
        match check() {
            Ok(finding) => println!("ok      {name}: {finding}"),
            Err(error) => {
                println!("FAILED  {name}: {error:#}");
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}

/// Builds and runs a program in a project of its own, and reads its profile.
fn profile(compiler: &str, source: &str) -> Result<String> {
    let compiler = std::env::current_exe()?.with_file_name(compiler);
    ensure!(
        compiler.exists(),
        "{} is missing; make it a symbolic link to parcc",
        compiler.display()
    );
    let folder = build_and_run(&compiler, &[], source, BUSY_PROGRAM)?;
    let root = folder.path().canonicalize()?;
    let project = Project {
        state: root.join(parcc_config::STATE_FOLDER),
        root,
        settings: Default::default(),
    };
    let profile = crate::store::load(&project)?.profile;
    ensure!(
        !profile.frames.is_empty(),
        "the test program got no samples; check that this system allows timer_create"
    );
    Ok("a test program was built, counted and sampled".into())
}

fn openmp() -> Result<String> {
    build_and_run(&tools::clang(Language::C)?, &["-fopenmp"], "main.c", OPENMP_PROGRAM)
        .context("install the package libomp-19-dev")?;
    Ok("clang builds with -fopenmp".into())
}

fn build_and_run(
    compiler: &Path,
    flags: &[&str],
    source: &str,
    text: &str,
) -> Result<tempfile::TempDir> {
    let folder = tempfile::TempDir::with_prefix("parcc-")?;
    std::fs::write(folder.path().join(parcc_config::SETTINGS_FILE), "")?;
    std::fs::write(folder.path().join(source), text)?;
    let mut build = Command::new(compiler);
    build.args(flags).arg(source);
    for mut command in [build, Command::new(folder.path().join("a.out"))] {
        let output = command
            .current_dir(&folder)
            .env_remove("PARCC_DIR")
            .env_remove("PARCC_DISABLE")
            .output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "a test program failed: {}",
            said.lines().next().unwrap_or_default()
        );
    }
    Ok(folder)
}
