//! An automatic parallelizer that stands in for cc.
