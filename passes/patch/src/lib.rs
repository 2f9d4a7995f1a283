//! Turns plans into diffs.
