//! The commands that `clang -###` prints, and how one that generates code is divided between clang and lemmac.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;

/// The starts of the lines that `-###` adds to the driver's diagnostics.
const BANNER: [&str; 6] =
    ["Target: ", "Thread model: ", "InstalledDir: ", "Build config: ", "Configuration file: ", " (in-process)"];

/// The starts of the options that LLVM's passes or its back end carry out, and that leave no trace in the IR.
const REFUSED: &str = "-fprofile-instrument= -fprofile-arcs -ftest-coverage -coverage-data-file -coverage-notes-file \
    -fsanitize-coverage -fmemory-profile -fxray-instrument -fpass-plugin -femulated-tls -fno-use-init-array \
    -mcmodel=large -stack-usage-file -fstack-size-section -fembed-bitcode -ffat-lto-objects";

/// The sanitizers that are passes. The front end builds the checks of the others.
const REFUSED_SANITIZERS: &str = "address kernel-address hwaddress kernel-hwaddress memory kernel-memory thread dataflow \
    numerical realtime type local-bounds memtag-stack memtag-globals alloc-token";

#[derive(Default)]
pub struct Plan {
    pub commands: Vec<Vec<OsString>>,
    /// The driver's warnings and errors.
    pub messages: Vec<u8>,
}

/// A command is a line of quoted words, each after a space. With `is_verbose`, the messages are the whole text.
pub fn read(whole: &[u8], is_verbose: bool) -> Plan {
    let (mut plan, mut text) = (Plan::default(), whole);
    while !text.is_empty() {
        let words: Vec<OsString> = std::iter::from_fn(|| take_word(&mut text)).collect();
        let (line, rest) = text.split_at(text.iter().position(|&byte| byte == b'\n').map_or(text.len(), |end| end + 1));
        let is_version = text.len() == whole.len() && line.windows(14).any(|part| part == b"clang version ");
        if !words.is_empty() {
            plan.commands.push(words);
        } else if !is_version && !BANNER.iter().any(|start| line.starts_with(start.as_bytes())) {
            plan.messages.extend(line);
        }
        text = rest;
    }
    if is_verbose {
        plan.messages = whole.into();
    }
    plan
}

fn take_word(text: &mut &[u8]) -> Option<OsString> {
    let (mut bytes, mut word) = (text.strip_prefix(b" \"")?.iter(), Vec::new());
    loop {
        match *bytes.next()? {
            b'"' => break,
            b'\\' => word.push(*bytes.next()?),
            byte => word.push(byte),
        }
    }
    *text = bytes.as_slice();
    Some(OsString::from_vec(word))
}

pub struct Compilation {
    /// A command that writes bitcode, without its `-o`.
    pub front_end: Vec<OsString>,
    /// For `lemmac compile`.
    pub options: Vec<OsString>,
}

fn joined(option: &str, value: &OsStr) -> OsString {
    [OsStr::new(option), value].into_iter().collect()
}

fn check_option(option: &str) -> Result<(), String> {
    let mut sanitizers = option.strip_prefix("-fsanitize=").into_iter().flat_map(|list| list.split(','));
    if let Some(name) = sanitizers.find(|&name| REFUSED_SANITIZERS.split_whitespace().any(|refused| refused == name)) {
        return Err(format!("-fsanitize={name} is not supported"));
    }
    let refused = REFUSED.split_whitespace().find(|start| option.starts_with(start));
    refused.map_or(Ok(()), |start| Err(format!("clang's {} is not supported", start.trim_end_matches('='))))
}

impl Compilation {
    /// Gives nothing for a command that generates no code.
    pub fn of(command: &[OsString]) -> Result<Option<Self>, String> {
        let has = |wanted: &str| command.iter().any(|word| word == wanted);
        // Before clang 19, text IR is `-S -emit-llvm`.
        if command.get(1).is_none_or(|word| word != "-cc1") || !has("-emit-obj") && !has("-S") || has("-emit-llvm") {
            return Ok(None);
        }
        let (mut front_end, mut options) = (Vec::new(), vec!["-O0".into()]);
        let mut words = command.iter();
        while let Some(word) = words.next() {
            let text = word.to_str().unwrap_or_default();
            check_option(text)?;
            match text {
                "-emit-obj" | "-S" => {
                    options.extend((text == "-S").then(|| "-filetype=asm".into()));
                    front_end.extend(["-emit-llvm-bc", "-disable-llvm-passes"].map(OsString::from));
                    continue;
                }
                "-o" => {
                    options.extend(words.next().map(|output| joined("-o=", output)));
                    continue;
                }
                "-Og" => options.push("-O1".into()),
                "-Ofast" => options.push("-O3".into()),
                "-O1" | "-O2" | "-O3" | "-Os" | "-Oz" => options.push(word.clone()),
                "-ffunction-sections" => options.push("-function-sections".into()),
                "-fdata-sections" => options.push("-data-sections".into()),
                _ => {}
            }
            front_end.push(word.clone());
        }
        options.extend(command.last().map(|source| joined("-input-name=", source)));
        Ok(Some(Self { front_end, options }))
    }
}
