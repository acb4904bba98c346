//! `lemmac check`: whether the functions of a target refine those of a source.

use crate::failure::Failure;
use crate::files::{Input, write_output};
use crate::target;
use clap::Args;
use lemmac_ir::{Datum, Function, Module, Type, Types, describe_type};
use lemmac_llvm::ReadOptions;
use lemmac_prove::refinement::{Counterexample, Outcome, Refinement, Side, check_refinement};
use lemmac_prove::smt::Solver;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const HELP: &str = "\
With one file, each @tgt or @tgtNAME is compared with its @src or @srcNAME. With two, functions of the same name are.

Examples:
  lemmac check pair.ll
  lemmac opt -O2 -S in.ll | lemmac check in.ll -

Exit status:
  0   every target refines its source
  1   one does not
  2   bad input
  3   none is refuted, but one is unknown";

const REFUTED: u8 = 1;
const UNKNOWN: u8 = 3;

#[derive(Args)]
pub struct CheckArguments {
    /// LLVM IR, as text or bitcode
    #[arg(value_name = "SRC")]
    source: PathBuf,
    /// What a transformation made of it [default: SRC, which then has @src and @tgt]
    #[arg(value_name = "TGT")]
    target: Option<PathBuf>,
    /// Check only these functions of the source
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    func: Vec<String>,
    /// The solver's CPU time for each question
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_seconds)]
    timeout: Duration,
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    const DAY: f64 = 86_400.0;
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= DAY);
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, above 0 and at most 86400")
}

struct File {
    name: String,
    module: Module,
    functions: Vec<Function>,
}

impl File {
    fn read(path: &Path) -> Result<Self, Failure> {
        let input = Input::read(path)?;
        let options = ReadOptions {
            keep_names: true,
            keep_annotated_intrinsics: true,
            default_layout: target::layout_for_opt,
            ..ReadOptions::default()
        };
        let read = || {
            let (module, bodies) = lemmac_llvm::read(&input.bytes, &options)?;
            lemmac_ir::verify_module(&module)?;
            let take = |id| {
                bodies.take(&module, id).and_then(|body| lemmac_ir::verify_function(&module, &body).map(|()| body))
            };
            let functions =
                module.global_ids().filter(|&id| module[id].has_body()).map(take).collect::<Result<_, _>>()?;
            Ok(Self { name: input.name.clone(), module, functions })
        };
        read().map_err(|error| Failure::in_source(&input.name, &input.bytes, &error))
    }

    fn sides(&self) -> impl Iterator<Item = Side<'_>> {
        self.functions.iter().map(|function| Side { module: &self.module, function })
    }
}

fn name_of<'a>(side: &Side<'a>) -> &'a [u8] {
    &side.module[side.function.id].name
}

fn pairs<'a>(source: &'a File, target: Option<&'a File>) -> Vec<(Side<'a>, Side<'a>)> {
    let named: std::collections::HashMap<&[u8], Side> =
        target.unwrap_or(source).sides().map(|side| (name_of(&side), side)).collect();
    let pair = |partner: &dyn Fn(&[u8]) -> Option<Vec<u8>>| -> Vec<_> {
        source.sides().filter_map(|side| Some((side, *named.get(&*partner(name_of(&side))?)?))).collect()
    };
    let namesakes = pair(&|name| (target.is_some() && !name.is_empty()).then(|| name.into()));
    if namesakes.is_empty() { pair(&|name| Some([b"tgt", name.strip_prefix(b"src")?].concat())) } else { namesakes }
}

/// Returns the exit status.
#[cold]
pub fn run(arguments: &CheckArguments) -> Result<u8, Failure> {
    let source = File::read(&arguments.source)?;
    let target = arguments.target.as_deref().map(File::read).transpose()?;
    let mut pairs = pairs(&source, target.as_ref());
    let is_named = |name: &String, side: &Side| name.trim_start_matches('@').as_bytes() == name_of(side);
    if let Some(name) = arguments.func.iter().find(|name| !pairs.iter().any(|(side, _)| is_named(name, side))) {
        return Err(Failure::in_file(&source.name, format!("'{name}' is not a function with a target to compare")));
    }
    pairs.retain(|(side, _)| arguments.func.is_empty() || arguments.func.iter().any(|name| is_named(name, side)));
    if pairs.is_empty() {
        let cause = target.as_ref().map_or("expected @src and @tgt, or a second file".into(), |target| {
            format!("it defines no function that {} defines too", target.name)
        });
        return Err(Failure::in_file(&source.name, cause));
    }
    let shown = |side: &Side| side.module[side.function.id].display_name().into_owned();
    if let Some((side, _)) = pairs.iter().find(|(source, target)| !source.has_type_of(target)) {
        return Err(Failure::in_file(&source.name, format!("@{} and its target have different types", shown(side))));
    }
    let (mut solver, mut is_refuted, mut is_unknown) = (Solver::default(), false, false);
    for (source, target) in pairs {
        let refinement = check_refinement(source, target, &mut solver, arguments.timeout);
        let verdict = match refinement.map_err(|error| Failure::Usage(error.0))? {
            Refinement::Holds => "proved: the target refines the source\n".into(),
            Refinement::Unknown(cause) => {
                is_unknown = true;
                format!("unknown: {cause}\n")
            }
            Refinement::Fails(counterexample) => {
                is_refuted = true;
                describe(source, &counterexample)
            }
        };
        write_output(Path::new("-"), format!("@{}: {verdict}", shown(&source)).as_bytes())?;
    }
    Ok(if is_refuted {
        REFUTED
    } else if is_unknown {
        UNKNOWN
    } else {
        0
    })
}

fn describe(Side { module, function }: Side, found: &Counterexample) -> String {
    let (types, result) = (&module.types, module.signature(function.id).result);
    let typed = |ty, datum| format!("{} {}", describe_type(types, ty), spell(types, ty, datum));
    let mut text = String::from(match &found.target {
        Outcome::Undefined => "refuted: the target is undefined where the source is not\n",
        Outcome::Returns(_) => "refuted: the target gives a result that the source does not allow\n",
    });
    let mut unnamed = 0..;
    for (&argument, datum) in function.arguments.iter().zip(&found.arguments) {
        let name =
            function.names.values.get(&argument).map(|name| String::from_utf8_lossy(name).escape_debug().to_string());
        let name = name.unwrap_or_else(|| unnamed.next().unwrap_or(0).to_string());
        text += &format!("  %{name} = {}\n", typed(function.ty(argument), datum));
    }
    let example = if found.is_confirmed { "" } else { ", among other outcomes" };
    for (side, outcome) in [("source", &found.source), ("target", &found.target)] {
        text += &match outcome {
            Outcome::Undefined => format!("  {side}: undefined behaviour\n"),
            Outcome::Returns(_) if result == Type::VOID => format!("  {side}: returns\n"),
            Outcome::Returns(datum) => format!("  {side}: {}{example}\n", typed(result, datum)),
        };
    }
    text + if found.is_confirmed {
        "  Evaluation confirms this.\n"
    } else {
        "  This rests on a choice, as of 'undef', 'freeze' or a NaN's bits.\n"
    }
}

fn spell(types: &Types, ty: Type, datum: &Datum) -> String {
    let bits = match datum {
        Datum::Poison => return "poison".into(),
        Datum::Bits(bits) if !ty.is_vector() => bits,
        _ => {
            let member =
                |index| spell(types, types.member(ty, index).unwrap_or_default(), datum.member(index as usize));
            let members = (0..types.member_count(ty)).map(member).collect::<Vec<_>>().join(", ");
            return if ty.is_vector() { format!("<{members}>") } else { format!("{{{members}}}") };
        }
    };
    match ty {
        Type::I1 => (!bits.is_zero()).to_string(),
        Type::FLOAT => format!("{:?} ({:#010x})", f32::from_bits(bits.low_u64() as u32), bits.low_u64()),
        Type::DOUBLE => format!("{:?} ({:#018x})", f64::from_bits(bits.low_u64()), bits.low_u64()),
        _ if ty.is_int() => bits.to_signed().to_string(),
        _ => format!("{:#x}", bits.to_unsigned()),
    }
}
