//! A test file, and the directives in its comments.

use crate::Outcome;
use std::cell::Cell;
use std::path::{Path, PathBuf};

pub struct Case {
    pub path: PathBuf,
    pub text: String,
    scratch: PathBuf,
    files_made: Cell<u32>,
}

/// The name and the value of a line such as `; run: all`.
pub fn directive(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.strip_prefix("; ").or(line.strip_prefix("// "))?.split_once(':')?;
    Some((name, value.trim()))
}

impl Case {
    pub fn read(path: &Path, scratch: &Path) -> Outcome<Self> {
        let text = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
        Ok(Self { path: path.into(), text, scratch: scratch.into(), files_made: Cell::new(0) })
    }

    pub fn directives(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(directive).filter(move |(name, _)| *name == wanted).map(|(_, value)| value)
    }

    pub fn is_ir(&self) -> bool {
        self.has_extension("ll")
    }

    pub fn has_extension(&self, wanted: &str) -> bool {
        self.path.extension().is_some_and(|extension| extension == wanted)
    }

    /// Commands run here and name the file alone, so that messages do not depend on where the project is.
    pub fn folder(&self) -> &Path {
        self.path.parent().expect("a file is in a folder")
    }

    pub fn file_name(&self) -> PathBuf {
        self.path.file_name().expect("a file has a name").into()
    }

    /// A path that is not taken yet.
    pub fn new_file(&self, extension: &str) -> PathBuf {
        let number = self.files_made.replace(self.files_made.get() + 1);
        self.scratch.join(format!("{number}.{extension}"))
    }
}
