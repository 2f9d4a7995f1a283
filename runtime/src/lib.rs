//! The profiler that is linked into programs.
