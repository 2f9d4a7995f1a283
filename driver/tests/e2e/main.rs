//! End-to-end tests: each drives the built `parcc` from a shell, as a user would.

mod analysis;
mod build_systems;
mod compiler;
mod distributed;
mod explanations;
mod fallback;
mod hosts;
mod links;
mod measurements;
mod profiles;
mod projects;
mod support;
mod tasks;
mod traces;
