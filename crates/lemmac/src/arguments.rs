//! The command line. LLVM's users write long options with one dash and short ones with two, so the words are first
//! respelled the way that `clap` expects.

use crate::cc;
use crate::check::{self, CheckArguments};
use crate::failure::Failure;
use crate::files::is_standard_stream;
use crate::manual::RulesArguments;
use crate::prove::{self, ProveArguments};
use crate::run;
use crate::stages::{FileType, Job, Product};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use lemmac_codegen::output::OwnSections;
use lemmac_ir::Level;
use lemmac_opt::{Pipeline, Size};
use std::ffi::OsString;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  lemmac cc -O2 -static a.c -o a                compile C, with clang as the front end
  lemmac compile -O2 in.bc -o out.o             optimize, and write an AArch64 object
  lemmac opt -passes=sroa,instcombine -S in.ll  run two passes, and print the IR
  lemmac llc in.ll -o -                         print assembly text, without optimizing the IR
  lemmac check before.ll after.ll               prove that a transformation is right
  lemmac prove mine.rules                       prove your own rewrites

Options take one dash or two, and their value after '=' or a space. A file named '-' is stdin or stdout.

Exit status:
  0   success
  1   bad or unsupported input, or a file that cannot be read or written
  2   a bad command line
  70  a bug in lemmac";

/// An optimizing compiler for LLVM IR, as text or bitcode.
#[derive(Parser)]
#[command(name = "lemmac", version, propagate_version = true, args_override_self = true, after_help = EXAMPLES)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

// Describing the options of every command would take a tenth of the time for a small input.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Compile and link C, with clang's front end and clang's options
    #[command(after_help = cc::HELP)]
    Cc,
    /// The same for C++
    #[command(name = "c++", after_help = cc::HELP)]
    Cxx,
    /// Make lemmac-cc and lemmac-c++, for tools that want a compiler in one word
    Links {
        /// Where to make them [default: beside lemmac]
        folder: Option<PathBuf>,
    },
    /// Optimize IR and generate code: opt and llc in one process
    #[command(after_help = EXAMPLES)]
    Compile(CodeArguments),
    /// Optimize IR and write it; with no level and no passes, only verify it
    #[command(after_help = EXAMPLES)]
    Opt(OptArguments),
    /// Generate code from IR as it is
    #[command(after_help = EXAMPLES)]
    Llc(CodeArguments),
    /// Write a page that shows a function after each stage, with the rules that changed it
    #[command(after_help = "Example:\n  lemmac explain a.ll --function main -o page.html")]
    Explain(ExplainArguments),
    /// Launch an AMDGPU kernel on the built-in simulator
    #[command(after_help = run::HELP)]
    Run(run::Arguments),
    /// Say whether a target refines its source, with a counterexample if not
    #[command(after_help = check::HELP)]
    Check(CheckArguments),
    /// Prove the built-in rules or your own, with a counterexample for each wrong one
    #[command(after_help = prove::HELP)]
    Prove(ProveArguments),
    /// Show the built-in rules and their verdicts
    Rules(RulesArguments),
    /// Print a script that completes lemmac's commands and options in a shell
    #[command(after_help = "Example:\n  lemmac completions bash > ~/.local/share/bash-completion/completions/lemmac")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Common {
    /// LLVM IR, as text or bitcode
    #[arg(value_name = "IN", default_value = "-")]
    pub input: PathBuf,
    /// The file to write [default: NAME.o here for compile, NAME.s beside IN for llc, stdout for opt]
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Call the input by this name in messages
    #[arg(long, value_name = "NAME")]
    pub input_name: Option<OsString>,
    /// 0 to 3, or s and z for small code [default: 2, but opt runs no pass]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = parse_level)]
    level: Option<(Level, Size)>,
    /// The number of threads; the output does not depend on it [default: up to one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Use this target triple in place of the input's
    #[arg(long, value_name = "TRIPLE")]
    pub mtriple: Option<String>,
    /// The same, by the architecture alone
    #[arg(long, value_name = "NAME", value_parser = ["aarch64", "arm64", "amdgcn"])]
    march: Option<String>,
    /// The processor: gfx1100 to gfx1103 for AMDGPU; AArch64 code is Armv8.0, which runs on all
    #[arg(long, value_name = "NAME")]
    pub mcpu: Option<String>,
    /// Target features, such as +crc or +cumode; one that lemmac cannot honour is refused
    #[arg(long, value_name = "+A,-B", allow_hyphen_values = true)]
    pub mattr: Vec<String>,
    /// Try the rules in this file before the built-in ones; it may be given several times
    #[arg(long, value_name = "FILE")]
    pub rules: Vec<PathBuf>,
    /// Print how often each rule fired, how many instructions rules selected, and what each kernel uses, to stderr
    #[arg(long)]
    pub stats: bool,
    /// Print the time that each pass takes, to stderr
    #[arg(long)]
    pub time_passes: bool,
    /// Print each function after these passes, to stderr
    #[arg(long, value_name = "PASS,...", value_delimiter = ',', value_parser = parse_pass)]
    pub print_after: Vec<String>,
    /// Print each function after every pass
    #[arg(long)]
    pub print_after_all: bool,
    /// Print only these functions
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub filter_print_funcs: Vec<String>,
    /// Run the verifier after every pass, and check the register allocation
    #[arg(long, alias = "verify-machineinstrs")]
    pub verify_each: bool,
    /// Leave debug information out
    #[arg(long)]
    strip_debug: bool,
    /// Accepted and ignored: text is always verified
    #[arg(long, hide = true)]
    disable_verify: bool,
}

#[derive(Args)]
struct OptArguments {
    #[command(flatten)]
    common: Common,
    /// Run these passes, in this order
    #[arg(short, long, value_name = "PASS,...", conflicts_with = "level")]
    passes: Option<String>,
    /// Write text, not bitcode; a terminal and a file named *.ll get text anyway
    #[arg(short = 'S')]
    text: bool,
    /// Write bitcode even to a terminal
    #[arg(short)]
    force: bool,
    /// Write nothing
    #[arg(long)]
    disable_output: bool,
}

#[derive(Args)]
struct ExplainArguments {
    #[command(flatten)]
    common: Common,
    /// The function to follow
    #[arg(long, value_name = "NAME")]
    function: String,
}

#[derive(Args)]
struct CodeArguments {
    #[command(flatten)]
    common: Common,
    /// What to write [default: obj for compile, asm for llc]
    #[arg(long, value_name = "TYPE")]
    filetype: Option<Form>,
    /// The code is position-independent either way, and links into any kind of program
    #[arg(long, value_name = "MODEL", value_parser = ["pic", "static", "dynamic-no-pic"])]
    relocation_model: Option<String>,
    /// Put each function in a section of its own, which a linker can drop
    #[arg(long)]
    function_sections: bool,
    /// The same for variables
    #[arg(long)]
    data_sections: bool,
    /// The only model: code and data lie within 4 GiB
    #[arg(long, value_name = "MODEL", value_parser = ["small"])]
    code_model: Option<String>,
    /// Accepted and ignored: they choose among LLVM's own ways
    #[arg(long, hide = true, aliases = ["global-isel", "fast-isel"], num_args = 0..=1, require_equals = true)]
    asm_verbose: Option<Option<String>>,
    /// For AMDGPU, write a code object that is ready to load, with no linker
    #[arg(long, conflicts_with = "filetype")]
    shared: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Form {
    Obj,
    Asm,
    /// Generate the code, and write nothing
    Null,
}

/// What one run has to do, with every default filled in.
pub struct Invocation {
    pub job: Job,
    pub common: Common,
    pub output: PathBuf,
}

pub enum Task {
    Run(run::Arguments),
    Links(Option<PathBuf>),
    Print(Vec<u8>),
    Translate(Box<Invocation>),
    Explain(Box<Invocation>, String),
    Prove(ProveArguments),
    Rules(RulesArguments),
    Check(CheckArguments),
}

pub fn parse(words: impl Iterator<Item = OsString>) -> Result<Task, Failure> {
    let invocation = match CommandLine::try_parse_from(respell(words)).map_err(Failure::Arguments)?.command {
        Command::Cc | Command::Cxx => return Err(Failure::Usage("'cc' or 'c++' must be the first argument".into())),
        Command::Links { folder } => return Ok(Task::Links(folder)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "lemmac", &mut script);
            return Ok(Task::Print(script));
        }
        Command::Prove(arguments) => return Ok(Task::Prove(arguments)),
        Command::Rules(arguments) => return Ok(Task::Rules(arguments)),
        Command::Check(arguments) => return Ok(Task::Check(arguments)),
        Command::Run(arguments) => return Ok(Task::Run(arguments)),
        Command::Explain(ExplainArguments { common, function }) => {
            let (level, name) = (common.level.unwrap_or_default(), common.input.file_name().unwrap_or_default());
            let output = common.output.clone().unwrap_or_else(|| default_output(name.as_ref(), "html"));
            let job = common.job(Some(pipeline_of(level)), Product::Code(FileType::Asm, level.0))?;
            return Ok(Task::Explain(Invocation { job, common, output }.into(), function));
        }
        Command::Opt(arguments) => opt_invocation(arguments),
        Command::Compile(arguments) => {
            let pipeline = pipeline_of(arguments.common.level.unwrap_or_default());
            let name = PathBuf::from(arguments.common.input.file_name().unwrap_or_default());
            code_invocation(arguments, Some(pipeline), Form::Obj, &name)
        }
        Command::Llc(arguments) => {
            let name = arguments.common.input.clone();
            code_invocation(arguments, None, Form::Asm, &name)
        }
    };
    Ok(Task::Translate(invocation?.into()))
}

impl Common {
    fn job(&self, pipeline: Option<Pipeline>, product: Product) -> Result<Job, Failure> {
        let job = Job {
            pipeline,
            product,
            size: self.level.unwrap_or_default().1,
            triple: self.mtriple.clone().or(self.march.as_deref().map(triple_of)),
            processor: self.mcpu.clone(),
            features: self.mattr.clone(),
            verify_each: self.verify_each,
            strips_debug_info: self.strip_debug,
            ..Job::default()
        };
        job.check_target().map_err(Failure::Usage)?;
        Ok(job)
    }
}

fn triple_of(architecture: &str) -> String {
    if architecture == "amdgcn" { "amdgcn-amd-amdhsa".into() } else { format!("{architecture}-unknown-linux-gnu") }
}

fn opt_invocation(
    OptArguments { common, passes, text, force, disable_output }: OptArguments,
) -> Result<Invocation, Failure> {
    let output = common.output.clone().unwrap_or_else(|| "-".into());
    let is_for_people = output.extension().is_some_and(|extension| extension == "ll")
        || is_standard_stream(&output) && !force && std::io::stdout().is_terminal();
    let product = match disable_output {
        true => Product::Nothing,
        false if text || is_for_people => Product::Text,
        false => Product::Bitcode,
    };
    let pipeline = match passes {
        Some(names) => Some(Pipeline::from_names(&names).map_err(|error| Failure::Usage(error.message))?),
        None => common.level.map(pipeline_of),
    };
    Ok(Invocation { job: common.job(pipeline, product)?, common, output })
}

fn code_invocation(
    CodeArguments { common, filetype, shared, function_sections, data_sections, .. }: CodeArguments,
    pipeline: Option<Pipeline>,
    default_form: Form,
    default_name: &Path,
) -> Result<Invocation, Failure> {
    let (form, named) = (filetype.unwrap_or(default_form), |extension| default_output(default_name, extension));
    let (filetype, name) = match form {
        _ if shared => (FileType::Shared, named("hsaco")),
        Form::Asm => (FileType::Asm, named("s")),
        Form::Obj | Form::Null => (FileType::Obj, named("o")),
    };
    let output = if form == Form::Null { "/dev/null".into() } else { common.output.clone().unwrap_or(name) };
    let job = Job {
        own_sections: OwnSections { functions: function_sections, variables: data_sections },
        ..common.job(pipeline, Product::Code(filetype, common.level.unwrap_or_default().0))?
    };
    Ok(Invocation { job, common, output })
}

/// Only IR's own extensions are replaced, so the result is never the input's name.
fn default_output(input: &Path, extension: &str) -> PathBuf {
    match input.extension() {
        _ if input == Path::new("-") => input.into(),
        Some(old) if old == "ll" || old == "bc" => input.with_extension(extension),
        _ => input.with_added_extension(extension),
    }
}

fn pipeline_of((level, size): (Level, Size)) -> Pipeline {
    Pipeline::for_level(level).with_size(size)
}

fn parse_level(text: &str) -> Result<(Level, Size), &'static str> {
    match text {
        "0" => Ok((Level::O0, Size::Any)),
        "1" => Ok((Level::O1, Size::Any)),
        "2" => Ok((Level::O2, Size::Any)),
        "3" => Ok((Level::O3, Size::Any)),
        "s" => Ok((Level::O2, Size::Small)),
        "z" => Ok((Level::O2, Size::Smallest)),
        _ => Err("the levels are -O0, -O1, -O2, -O3, -Os and -Oz"),
    }
}

fn parse_pass(name: &str) -> Result<String, String> {
    let mut known: Vec<&str> = Vec::new();
    known.extend(lemmac_opt::pass_names());
    known.extend(lemmac_codegen::pass_names());
    known.extend(lemmac_amdgpu::pass_names());
    if known.contains(&name) { Ok(name.into()) } else { Err(lemmac_opt::suggest_pass(name, &known)) }
}

/// Gives short options one dash and long ones two.
fn respell(words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut respelled: Vec<OsString> = Vec::new();
    let mut only_files = false;
    for word in words {
        only_files |= word == "--";
        // A feature list may start with a dash.
        let is_value = only_files || respelled.last().is_some_and(|previous| previous == "--mattr");
        let option = word.to_str().and_then(|text| text.strip_prefix("--").or(text.strip_prefix('-')));
        respelled.push(match option {
            Some(option) if !is_value && !option.is_empty() => {
                format!("{}{option}", if is_short(option) { "-" } else { "--" }).into()
            }
            _ => word,
        });
    }
    respelled
}

fn is_short(option: &str) -> bool {
    match option.as_bytes() {
        [_] | [_, b'=', ..] | [b'O', ..] => true,
        [b'j', digit, ..] => digit.is_ascii_digit(),
        _ => false,
    }
}
