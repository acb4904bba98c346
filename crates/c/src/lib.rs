//! The functions of `include/lemmac.h`, which says what each does.
//!
//! The header is stable. As a Rust crate, this is internal to lemmac.

use lemmac::{Format, Level, Options, Output};
use std::ffi::{CStr, CString, c_char};

pub struct Outcome {
    output: Option<Vec<u8>>,
    messages: CString,
}

fn set(options: &mut Options, text: &str) -> Option<()> {
    let (name, value) = text.split_once('=')?;
    match (name, value) {
        ("format", "object") => options.format = Format::Object,
        ("format", "shared") => options.format = Format::SharedObject,
        ("format", "assembly") => options.format = Format::Assembly,
        ("format", "ir") => options.format = Format::Ir,
        ("format", "bitcode") => options.format = Format::Bitcode,
        ("level", "0") => options.level = Level::O0,
        ("level", "1") => options.level = Level::O1,
        ("level", "2") => options.level = Level::O2,
        ("level", "3") => options.level = Level::O3,
        ("level", "s") => options.level = Level::Os,
        ("passes", _) => options.passes = Some(value.into()),
        ("triple", _) => options.triple = Some(value.into()),
        ("cpu", _) => options.cpu = Some(value.into()),
        ("features", _) => options.features = Some(value.into()),
        ("threads", _) => options.threads = value.parse().ok()?,
        _ => return None,
    }
    Some(())
}

fn compile(input: &[u8], settings: &[&CStr]) -> Result<Output, String> {
    let mut options = Options::default();
    for text in settings.iter().map(|setting| setting.to_string_lossy()) {
        set(&mut options, &text).ok_or_else(|| format!("unknown option '{text}'; lemmac.h lists them"))?;
    }
    lemmac::compile(input, &options).map_err(|error| error.to_string())
}

/// # Safety
///
/// `input` points to `size` bytes. `options` is null, or points to C strings and then a null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lemmac_compile(input: *const u8, size: usize, options: *const *const c_char) -> Box<Outcome> {
    // SAFETY: the caller promises the bytes. With none, the pointer may be null, which a slice's may not.
    let input = if size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(input, size) } };
    // SAFETY: the caller promises the strings, and nothing is read past the null.
    let setting = |index| unsafe {
        let text = if options.is_null() { std::ptr::null() } else { *options.add(index) };
        (!text.is_null()).then(|| CStr::from_ptr(text))
    };
    let (output, messages) = match compile(input, &(0..).map_while(setting).collect::<Vec<_>>()) {
        Ok(output) => (Some(output.bytes), output.warnings.iter().map(|warning| format!("{warning}\n")).collect()),
        Err(message) => (None, message + "\n"),
    };
    Box::new(Outcome { output, messages: CString::new(messages.replace('\0', "\\00")).unwrap_or_default() })
}

#[unsafe(no_mangle)]
pub extern "C" fn lemmac_output(result: &Outcome, size: &mut std::mem::MaybeUninit<usize>) -> *const u8 {
    size.write(result.output.as_ref().map_or(0, Vec::len));
    result.output.as_ref().map_or(std::ptr::null(), Vec::as_ptr)
}

#[unsafe(no_mangle)]
pub extern "C" fn lemmac_messages(result: &Outcome) -> *const c_char {
    result.messages.as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn lemmac_free(_result: Option<Box<Outcome>>) {}
