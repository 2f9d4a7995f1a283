//! parcc.toml, the environment and the project root.
