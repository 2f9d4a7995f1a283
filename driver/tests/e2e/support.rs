//! A scratch project in which shell scripts run with parcc on `PATH`.

use parcc::store::{self, Recorded};
use parcc_config::Project;
use parcc_model::build::{CountedBlock, Link, Unit};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use tempfile::TempDir;
use walkdir::WalkDir;

pub const PARCC: &str = env!("CARGO_BIN_EXE_parcc");

/// A path under the repository's `tests/`.
pub fn test_data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests").join(path)
}

/// A git repository in a temporary folder. Its parent folder is the test's own too.
pub struct Sandbox {
    pub root: PathBuf,
    compilers: [&'static str; 2],
    _parent: TempDir,
}

impl Sandbox {
    pub fn empty() -> Self {
        let parent = TempDir::with_prefix("e2e-").unwrap();
        let root = parent.path().canonicalize().unwrap().join("project");
        std::fs::create_dir(&root).unwrap();
        let sandbox = Sandbox { root, compilers: ["parcc", "parc++"], _parent: parent };
        sandbox.run("git init -q");
        sandbox
    }

    /// Holds `hot.c`, which defines `work`, and `main.c`, which calls it once.
    pub fn new() -> Self {
        Self::empty().with("builds/hot.c").with("builds/main.c")
    }

    /// Adds a file, or the contents of a folder, from the repository's `tests/`.
    pub fn with(self, path: &str) -> Self {
        let source = test_data(path);
        let source = if source.is_dir() { source.join(".") } else { source };
        assert!(
            Command::new("cp").arg("-r").args([&source, &self.root]).status().unwrap().success()
        );
        self
    }

    /// Sets what `$CC` and `$CXX` name.
    pub fn compiling_with(self, compilers: [&'static str; 2]) -> Self {
        Sandbox { compilers, ..self }
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// Runs a script under `bash -e`, whatever comes of it.
    pub fn shell(&self, script: &str) -> Output {
        let inherited = std::env::var_os("PATH").unwrap();
        let folders = Path::new(PARCC).parent().map(PathBuf::from).into_iter();
        let path = std::env::join_paths(folders.chain(std::env::split_paths(&inherited))).unwrap();
        let mut bash = Command::new("bash");
        bash.args(["-ec", script]).current_dir(&self.root).stdin(Stdio::null());
        bash.env_clear().env("PATH", path).env("HOME", self.root.with_file_name("home"));
        bash.env("CC", self.compilers[0]).env("CXX", self.compilers[1]).output().unwrap()
    }

    /// Runs a script that must succeed, and returns its standard output.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let output = self.shell(script);
        let (stdout, stderr) = (self.text(&output.stdout), self.text(&output.stderr));
        assert!(output.status.success(), "{script}\n{}\n{stdout}\n{stderr}", output.status);
        stdout
    }

    /// Runs a script that must fail with a one-line error, and returns that line.
    #[track_caller]
    pub fn error_of(&self, script: &str) -> String {
        let output = self.shell(script);
        let stderr = self.text(&output.stderr);
        assert!(
            output.status.code() == Some(1) && stderr.lines().count() == 1,
            "{}: {stderr}",
            output.status
        );
        stderr
    }

    /// Output with `.` in place of the root.
    pub fn text(&self, bytes: &[u8]) -> String {
        String::from_utf8_lossy(bytes).replace(self.root.to_str().unwrap(), ".")
    }

    /// What the analysis would read.
    #[track_caller]
    pub fn recorded(&self) -> Recorded {
        store::load(&Project::discover(&self.root).unwrap()).unwrap()
    }

    /// Checks that `work` was counted `calls` times, and sampled.
    #[track_caller]
    pub fn assert_work(&self, calls: u64) {
        let recorded = self.recorded();
        assert_eq!(entries_of_first_function(&recorded, "hot.c"), calls);
        assert!(is_sampled(&recorded, &["hot.c"]), "hot.c has no samples");
    }

    fn files(&self) -> BTreeSet<PathBuf> {
        let is_compared = |name: &std::ffi::OsStr| {
            ![".git", ".parcc", "scratch"].iter().any(|skipped| name == *skipped)
        };
        let entries = WalkDir::new(&self.root)
            .into_iter()
            .filter_entry(|entry| is_compared(entry.file_name()));
        entries
            .map(|entry| entry.unwrap().path().strip_prefix(&self.root).unwrap().into())
            .collect()
    }
}

/// Runs a script in two sandboxes, with clang and with parcc. It must succeed, and both must print
/// the same and leave the same files outside `scratch/`. Returns parcc's sandbox.
#[track_caller]
pub fn same_as_clang_in(sandbox: impl Fn() -> Sandbox, script: &str) -> Sandbox {
    let observe = |sandbox: &Sandbox| {
        let output = sandbox.shell(script);
        (
            output.status.code(),
            sandbox.text(&output.stdout),
            sandbox.text(&output.stderr),
            sandbox.files(),
        )
    };
    let expected = observe(&sandbox().compiling_with(["clang-19", "clang++-19"]));
    assert_eq!(expected.0, Some(0), "the script fails with clang: {}", expected.2);
    let sandbox = sandbox();
    assert_eq!(observe(&sandbox), expected);
    sandbox
}

#[track_caller]
pub fn same_as_clang(script: &str) -> Sandbox {
    same_as_clang_in(Sandbox::new, script)
}

#[track_caller]
pub fn unit<'a>(recorded: &'a Recorded, source: &str) -> &'a Unit {
    recorded
        .units
        .iter()
        .find(|unit| unit.source.ends_with(source))
        .expect("no unit has that source")
}

#[track_caller]
pub fn link<'a>(recorded: &'a Recorded, output: &str) -> &'a Link {
    recorded
        .links
        .iter()
        .find(|link| link.output.ends_with(output))
        .expect("no link has that output")
}

/// Summed over all units of a source.
pub fn entries_of_first_function(recorded: &Recorded, source: &str) -> u64 {
    let units = recorded.units.iter().filter(|unit| unit.source.ends_with(source));
    let counts =
        units.flat_map(|unit| unit.counters.iter().zip(&recorded.profile.counts[&unit.id]));
    let entry = CountedBlock { function: 0, block: 0, is_squared: false };
    counts.filter(|&(&block, _)| block == entry).map(|(_, count)| count).sum()
}

/// Whether some sampled stack passes through these files, outermost first.
pub fn is_sampled(recorded: &Recorded, files: &[&str]) -> bool {
    recorded.profile.stacks.iter().any(|stack| {
        let mut frames = stack.frames.iter().map(|&index| &recorded.profile.frames[index as usize]);
        files.iter().all(|file| frames.any(|frame| frame.file.ends_with(file)))
    })
}

/// What goes before a program that was built with ThreadSanitizer and OpenMP.
#[allow(dead_code, reason = "the tests of patches use it")]
pub const RACE_DETECTOR: &str = "OMP_TOOL_LIBRARIES=$(clang-19 -print-file-name=libarcher.so) \
    TSAN_OPTIONS='ignore_noninstrumented_modules=1 halt_on_error=1' setarch -R";
