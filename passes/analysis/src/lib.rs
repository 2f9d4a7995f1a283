pub mod flatten;
pub mod library;
pub mod points_to;
