//! Statements, declarations and scopes, read with libclang.
