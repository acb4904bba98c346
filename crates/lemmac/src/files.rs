//! Reading the input, and writing the output so that a failure leaves the old file as it was.

use crate::failure::{Failure, ends_line};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// Linux's own limit on a chain of symbolic links.
const MAX_LINKS: usize = 40;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub struct Input {
    /// For messages.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let (name, bytes) = if is_standard_stream(path) {
            // With no room, it would start with reads of 32 bytes.
            let mut bytes = Vec::with_capacity(8 << 10);
            ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), std::fs::read(path))
        };
        let bytes = bytes.map_err(|error| Failure::in_file(&name, format!("cannot read: {error}")))?;
        Ok(Self { name, bytes })
    }

    /// Plain, or in its wrapper.
    pub fn is_bitcode(&self) -> bool {
        is_bitcode(&self.bytes)
    }

    /// The offset of the first line that starts with these words, for what a module keeps no place of.
    pub fn find_line(&self, words: [&str; 2]) -> Option<u32> {
        let mut lines = self.bytes.split_inclusive(ends_line).scan(0, |offset, line| {
            let start = *offset;
            *offset += line.len();
            Some((start, line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)))
        });
        let (offset, _) = lines.find(|(_, line)| {
            words.iter().try_fold(*line, |rest, word| rest.trim_ascii_start().strip_prefix(word.as_bytes())).is_some()
        })?;
        u32::try_from(offset).ok().filter(|_| !self.is_bitcode())
    }
}

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(&0x0b17_c0de_u32.to_le_bytes())
}

pub fn write_output(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let (name, outcome) = if is_standard_stream(path) {
        let mut stdout = io::stdout().lock();
        ("<stdout>".to_owned(), stdout.write_all(bytes).and_then(|()| stdout.flush()))
    } else {
        (path.display().to_string(), write_file(path, bytes))
    };
    match outcome {
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.map_err(|error| Failure::in_file(&name, format!("cannot write: {error}"))),
    }
}

fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = std::fs::metadata(path).ok();
    let is_device_or_pipe = old.as_ref().is_some_and(|old| !old.is_file());
    let Some(path) = follow_links(path).filter(|_| !is_device_or_pipe) else {
        return std::fs::write(path, bytes);
    };
    // `File::create`'s permissions, where a temporary file would be private.
    let create = |name: &Path| std::fs::File::create_new(name);
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut temporary = tempfile::Builder::new().prefix(".lemmac").make_in(folder, create)?;
    if let Some(old) = old {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file_mut().write_all(bytes)?;
    temporary.persist(path)?;
    Ok(())
}

/// The file to replace, which need not exist. There is none behind a loop of links, or behind a name for a file
/// that is already open, such as `/dev/stdout`.
fn follow_links(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if path.starts_with("/proc") || path.starts_with("/dev/fd") {
            return None;
        }
        match path.read_link() {
            Ok(target) => path = path.with_file_name("").join(target),
            Err(_) => return Some(path),
        }
    }
    None
}
