//! The compiler as a function: bytes and options in, bytes or a diagnostic out.

use crate::failure::place_after;
use crate::files::Input;
use crate::stages::{FileType, Job, MAX_THREADS, Product, STACK_SIZE, translate};
use lemmac_opt::{Pipeline, Size};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How hard to optimize, as the command's `-O` says it.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub enum Level {
    /// Compile as fast as possible.
    O0,
    /// Run only the passes that gain the most.
    O1,
    /// Make fast code.
    #[default]
    O2,
    /// Spend more time on fast code.
    O3,
    /// Make small code.
    Os,
}

/// What to make.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub enum Format {
    /// A relocatable ELF object.
    #[default]
    Object,
    /// For AMDGPU only, a code object that is ready to load.
    SharedObject,
    /// Assembly text.
    Assembly,
    /// The optimized IR, as text. This and `Bitcode` take any target.
    Ir,
    /// The optimized IR, as bitcode.
    Bitcode,
}

/// Start from `Options::default()`, and set the fields that should differ.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What to make.
    pub format: Format,
    /// How hard to optimize.
    pub level: Level,
    /// The optimizer's passes, as `-passes` lists them, in place of the level's.
    pub passes: Option<String>,
    /// Takes the place of the input's target triple.
    pub triple: Option<String>,
    /// The processor, such as `gfx1100`.
    pub cpu: Option<String>,
    /// Target features, such as `+crc,+lse`.
    pub features: Option<String>,
    /// How many threads share the work; zero means one. The output does not depend on it.
    pub threads: usize,
}

/// What [`compile`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// In the format that was asked for.
    pub bytes: Vec<u8>,
    /// What did not stop the compilation.
    pub warnings: Vec<Diagnostic>,
}

/// An error or a warning. It displays as `LINE:COLUMN: MESSAGE`, or without a place as the message.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Diagnostic {
    message: String,
    place: Option<(usize, usize)>,
}

impl Diagnostic {
    fn new(message: String) -> Self {
        Self { message, place: None }
    }

    /// The cause, for people to read. Its wording may change.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line and the column in text input. Both count from one, and columns count characters.
    pub fn place(&self) -> Option<(usize, usize)> {
        self.place
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.place.iter().try_for_each(|(line, column)| write!(out, "{line}:{column}: "))?;
        out.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

impl Options {
    fn job(&self) -> Result<Job, String> {
        let level = match self.level {
            Level::O0 => lemmac_ir::Level::O0,
            Level::O1 => lemmac_ir::Level::O1,
            Level::O2 | Level::Os => lemmac_ir::Level::O2,
            Level::O3 => lemmac_ir::Level::O3,
        };
        let product = match self.format {
            Format::Object => Product::Code(FileType::Obj, level),
            Format::SharedObject => Product::Code(FileType::Shared, level),
            Format::Assembly => Product::Code(FileType::Asm, level),
            Format::Ir => Product::Text,
            Format::Bitcode => Product::Bitcode,
        };
        let size = if self.level == Level::Os { Size::Small } else { Size::Any };
        let standard = || Ok(Pipeline::for_level(level).with_size(size));
        let pipeline = self.passes.as_deref().map_or_else(standard, Pipeline::from_names);
        let job = Job {
            pipeline: Some(pipeline.map_err(|error| error.message)?),
            product,
            triple: self.triple.clone(),
            processor: self.cpu.clone(),
            features: self.features.iter().cloned().collect(),
            ..Job::default()
        };
        job.check_target().map(|()| job)
    }
}

/// Compiles LLVM IR, as text or bitcode.
///
/// The work runs on threads that the call starts, so it needs little of the caller's stack, and leaves rayon's global
/// pool alone.
///
/// # Errors
///
/// Bad options, bad or unsupported input, or a bug in lemmac, whose message starts with `internal error`.
pub fn compile(input: &[u8], options: &Options) -> Result<Output, Diagnostic> {
    let (job, source) = (options.job().map_err(Diagnostic::new)?, Input { name: String::new(), bytes: input.into() });
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(options.threads.clamp(1, MAX_THREADS)).stack_size(STACK_SIZE);
    let pool = threads.build().map_err(|error| Diagnostic::new(format!("cannot start a thread: {error}")))?;
    let outcome =
        catch_unwind(AssertUnwindSafe(|| pool.install(|| translate(&job, &source, &())))).map_err(|panic| {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Diagnostic::new(format!("internal error: {}", cause.unwrap_or("no message")))
        })?;
    let translation = outcome.map_err(|error| Diagnostic {
        place: error.offset.map(|offset| place_after(&input[..input.len().min(offset as usize)])),
        message: error.message,
    })?;
    Ok(Output { bytes: translation.bytes, warnings: translation.warnings.into_iter().map(Diagnostic::new).collect() })
}
