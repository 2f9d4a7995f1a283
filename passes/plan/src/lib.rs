//! Patterns, the cost model and the choice of regions.
