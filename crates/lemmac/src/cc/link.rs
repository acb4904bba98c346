//! Bitcode among a linker's inputs, which the linker would give to LLVM. lemmac compiles it first.
//!
//! This is how Rust gets here: with `-C linker-plugin-lto`, rustc's objects and the members of its libraries are
//! bitcode. An archive that holds any is replaced by its members, which stay as lazy as they were.

use super::{cannot, compile_bitcode};
use crate::failure::Failure;
use crate::files::is_bitcode;
use object::read::archive::ArchiveFile;
use object::{ReadCache, ReadRef};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::Path;
use std::process::ExitStatus;

/// A file, or a member of an archive.
struct Object {
    name: OsString,
    bytes: Vec<u8>,
}

enum Input {
    Bitcode(Object),
    Archive(Vec<Object>),
}

/// Gives nothing for what holds no bitcode, or cannot be read, which the linker reports.
fn read(path: &OsStr) -> Option<Input> {
    let file = ReadCache::new(Path::new(path).is_file().then(|| File::open(path))?.ok()?);
    let starts_bitcode = |offset| file.read_bytes_at(offset, 4).is_ok_and(is_bitcode);
    if starts_bitcode(0) {
        return Some(Input::Bitcode(Object { name: path.into(), bytes: std::fs::read(path).ok()? }));
    }
    let members: Vec<_> = ArchiveFile::parse(&file).ok()?.members().collect::<Result<_, _>>().ok()?;
    members.iter().find(|member| !member.is_thin() && starts_bitcode(member.file_range().0))?;
    let mut objects = Vec::new();
    for member in members {
        let bytes = member.data(&file).ok()?;
        if is_bitcode(bytes) || bytes.starts_with(&object::elf::ELFMAG) {
            let name = format!("{}({})", path.display(), String::from_utf8_lossy(member.name()));
            objects.push(Object { name: name.into(), bytes: bytes.into() });
        }
    }
    Some(Input::Archive(objects))
}

/// A command of the assembler or the linker.
pub struct Link<'a> {
    words: &'a [OsString],
    /// By word.
    inputs: Vec<Option<Input>>,
}

impl<'a> Link<'a> {
    /// Gives nothing unless it takes bitcode.
    pub fn of(words: &'a [OsString]) -> Option<Self> {
        if words.get(1)?.as_encoded_bytes().starts_with(b"-cc1") {
            return None;
        }
        let later = words.windows(2).map(|pair| (pair[0] != "-o").then(|| read(&pair[1])).flatten());
        let inputs: Vec<_> = [None].into_iter().chain(later).collect();
        inputs.iter().any(Option::is_some).then_some(Self { words, inputs })
    }

    /// For `lemmac compile`. The level is the one meant for the linker's own optimizer.
    fn options(&self) -> Vec<OsString> {
        let levels = self.words.iter().filter_map(|word| word.to_str()?.strip_prefix("-plugin-opt=O"));
        let mut options: Vec<OsString> = levels.map(|level| format!("-O{level}").into()).collect();
        if self.words.iter().any(|word| word == "--gc-sections") {
            options.extend(["-function-sections", "-data-sections"].map(OsString::from));
        }
        options
    }

    /// The command with objects in place of bitcode, or the status of the compilation that failed.
    pub fn compile(self, scratch: &Path) -> Result<Result<Vec<OsString>, ExitStatus>, Failure> {
        let options = self.options();
        let is_lld = Path::new(&self.words[0]).file_name().is_some_and(|name| name.to_string_lossy().contains("lld"));
        let (mut command, mut takes_all) = (Vec::<OsString>::new(), false);
        for (word, input) in self.words.iter().zip(self.inputs) {
            let (objects, is_lazy) = match input {
                Some(Input::Bitcode(object)) => (vec![object], false),
                Some(Input::Archive(_)) if !is_lld && !takes_all => {
                    return Err(Failure::in_file(&word.to_string_lossy(), "an archive of bitcode needs -fuse-ld=lld"));
                }
                Some(Input::Archive(objects)) => (objects, !takes_all),
                None => {
                    match word.to_str().unwrap_or_default().trim_start_matches('-') {
                        "whole-archive" => takes_all = true,
                        "no-whole-archive" | "pop-state" => takes_all = false,
                        option if option.starts_with("plugin-opt=") => continue,
                        _ => {}
                    }
                    command.push(word.clone());
                    continue;
                }
            };
            command.extend(is_lazy.then(|| "--start-lib".into()));
            for Object { name, bytes } in objects {
                let path = scratch.join(format!("input-{}.o", command.len()));
                std::fs::write(&path, &bytes).map_err(|error| cannot("write", &path, &error))?;
                if is_bitcode(&bytes) {
                    let own = ["-input-name".into(), name, "-o".into(), path.clone().into()];
                    let status = compile_bitcode(&[&options[..], &own].concat(), &path)?;
                    if !status.success() {
                        return Ok(Err(status));
                    }
                }
                command.push(path.into());
            }
            command.extend(is_lazy.then(|| "--end-lib".into()));
        }
        Ok(Ok(command))
    }
}
