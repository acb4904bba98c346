//! Vectors: what depends on the positions of lanes, which rules cannot name.

mod constants;
