//! parcc.toml, the environment and the project root.

pub mod environment;
mod project;
mod root;
mod settings;

pub use project::Project;
pub use root::LinkedSources;
pub use settings::{Acceptance, Settings};

/// Marks a project's root, and holds its settings.
pub const SETTINGS_FILE: &str = "parcc.toml";
/// The state folder's name, unless `PARCC_DIR` moves it.
pub const STATE_FOLDER: &str = ".parcc";
