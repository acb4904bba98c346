//! The passes by name, and the order in which each level runs them.

use lemmac_ir::{Error, Level, Result};

#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    pub(crate) passes: Vec<&'static str>,
}

pub fn pass_names() -> Vec<&'static str> {
    Vec::new()
}

impl Pipeline {
    pub fn for_level(_level: Level) -> Self {
        Self::default()
    }

    /// Reads the text of `-passes=`.
    pub fn from_names(names: &str) -> Result<Self> {
        Err(Error::new(format!("unknown pass '{names}'")))
    }
}
