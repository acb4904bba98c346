//! The passes by name, and the order in which each level runs them.
//!
//! Function passes that follow each other run together on one function at a time: the first of them as it is decoded,
//! and those after an inliner on callees before callers. A pass on the whole program ends such a run.

use crate::inline::Policy;
use crate::interprocedural::{
    bottom_up, constant_arguments, constant_globals, effects, liveness, size_attributes, switch_tables,
};
use crate::program::Program;
use lemmac_ir::{Attr, Bodies, Error, GlobalId, Level, Module, Observer, Result};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum FunctionPass {
    Promote,
    Sroa,
    SimplifyCfg {
        makes_selects: bool,
    },
    JumpThreading,
    CombineKeepingBlocks,
    Combine {
        is_thorough: bool,
    },
    /// Only for a function that has loops, or has changed since the last walk.
    CombineAgain,
    DeadCode,
    Rotate,
    Unroll,
    UnrollStreams,
    Hoist,
    JoinedLoads,
    MergeStores,
    TailCalls,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Pass {
    Function(FunctionPass),
    Inline(Policy),
    Program(fn(&mut Program)),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub name: &'static str,
    pub pass: Pass,
    /// It is skipped unless the last row that is no clean-up changed the function.
    pub is_clean_up: bool,
}

const GLOBAL_DCE: &str = "globaldce";

/// A name with options is matched before the bare name, whose options are ignored.
const PASSES: &[(&str, Pass)] = {
    use FunctionPass::*;
    &[
        ("mem2reg", Pass::Function(Promote)),
        ("sroa", Pass::Function(Sroa)),
        ("simplifycfg<no-speculate-blocks>", Pass::Function(SimplifyCfg { makes_selects: false })),
        ("simplifycfg", Pass::Function(SimplifyCfg { makes_selects: true })),
        ("jump-threading", Pass::Function(JumpThreading)),
        ("instcombine", Pass::Function(CombineKeepingBlocks)),
        ("instsimplify", Pass::Function(CombineKeepingBlocks)),
        ("early-cse", Pass::Function(CombineKeepingBlocks)),
        ("gvn<thorough>", Pass::Function(Combine { is_thorough: true })),
        ("gvn<if-changed>", Pass::Function(CombineAgain)),
        ("gvn", Pass::Function(Combine { is_thorough: false })),
        ("dce", Pass::Function(DeadCode)),
        ("adce", Pass::Function(DeadCode)),
        ("loop-rotate", Pass::Function(Rotate)),
        ("loop-unroll-full", Pass::Function(Unroll)),
        ("loop-unroll", Pass::Function(UnrollStreams)),
        ("load-pre", Pass::Function(JoinedLoads)),
        ("merge-stores", Pass::Function(MergeStores)),
        ("licm", Pass::Function(Hoist)),
        ("tailcallelim", Pass::Function(TailCalls)),
        ("globalopt", Pass::Program(constant_globals::mark)),
        ("ipsccp", Pass::Program(constant_arguments::propagate)),
        ("force-optsize", Pass::Program(size_attributes::optimize_for_size)),
        ("force-minsize", Pass::Program(size_attributes::minimize_size)),
        ("function-attrs", Pass::Program(effects::infer)),
        ("switch-to-lookup", Pass::Program(switch_tables::build)),
        ("inline", Pass::Inline(Policy::BySize)),
        ("always-inline", Pass::Inline(Policy::AlwaysInlineOnly)),
        ("elim-avail-extern", Pass::Program(liveness::drop_available_definitions)),
        (GLOBAL_DCE, Pass::Program(liveness::remove_dead_globals)),
    ]
};

/// The steps of the optimizing levels, each with the lowest level that runs it. The later passes of a step clean up
/// after its first, so they run only on a function that it changed.
const ORDER: &[(Level, &[&str])] = &[
    (Level::O1, &["sroa"]),
    (Level::O1, &["simplifycfg<no-speculate-blocks>"]),
    (Level::O2, &["globalopt"]),
    (Level::O2, &["ipsccp"]),
    (Level::O1, &["inline", "sroa"]),
    (Level::O1, &["gvn"]),
    (Level::O2, &["jump-threading"]),
    (Level::O1, &["simplifycfg"]),
    (Level::O1, &["elim-avail-extern"]),
    (Level::O1, &["globaldce"]),
    (Level::O3, &["function-attrs"]),
    (Level::O3, &["gvn<thorough>", "simplifycfg"]),
    (Level::O2, &["switch-to-lookup"]),
    (Level::O1, &["loop-rotate", "simplifycfg"]),
    (Level::O2, &["loop-unroll-full", "sroa"]),
    (Level::O1, &["licm"]),
    (Level::O2, &["load-pre"]),
    (Level::O1, &["gvn<if-changed>"]),
    (Level::O1, &["simplifycfg"]),
    (Level::O2, &["loop-unroll", "gvn", "simplifycfg"]),
    (Level::O2, &["merge-stores"]),
    (Level::O1, &["dce"]),
    (Level::O2, &["tailcallelim"]),
];

/// LLVM's adaptors, which say where a pass runs. Here the pass itself says so.
const WRAPPERS: [&str; 6] = ["module", "cgscc", "devirt", "function", "loop", "loop-mssa"];

/// How much a run cares for the size of every function.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Size {
    #[default]
    Any,
    Small,
    Smallest,
}

#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    rows: Vec<Row>,
}

pub fn pass_names() -> Vec<&'static str> {
    PASSES.iter().map(|entry| entry.0).filter(|name| !name.contains('<')).collect()
}

/// What to say of a name that is none of the known ones.
pub fn suggest_pass(name: &str, known: &[&str]) -> String {
    let likeness = |other: &str| strsim::jaro_winkler(name, other);
    let nearest = known.iter().max_by(|left, right| likeness(left).total_cmp(&likeness(right))).unwrap_or(&"");
    format!("the nearest is '{nearest}', and the passes are {}", known.join(", "))
}

fn without_options(text: &str) -> &str {
    text.split_once('<').map_or(text, |(name, _)| name)
}

fn find_row(text: &str) -> Option<Row> {
    let name = without_options(text);
    let &(name, pass) = PASSES.iter().find(|entry| entry.0 == text || entry.0 == name)?;
    Some(Row { name: without_options(name), pass, is_clean_up: false })
}

impl Pipeline {
    pub fn for_level(level: Level) -> Self {
        let steps = ORDER.iter().filter(|step| step.0 <= level).map(|step| step.1);
        let rows = steps.chain((level == Level::O0).then_some(&["always-inline"][..])).flat_map(|names| {
            let rows = names.iter().map(|name| find_row(name).expect("the order names only known passes"));
            rows.enumerate().map(|(position, row)| Row { is_clean_up: position > 0, ..row })
        });
        Self { rows: rows.collect() }
    }

    /// What `llc` runs above `-O0`. The back end leaves these rewrites to the optimizer, which its input may not have met.
    pub fn before_code_generation() -> Self {
        Self::from_names("gvn,simplifycfg,gvn<thorough>,merge-stores,dce").expect("these are known passes")
    }

    /// The attributes go on after the first function passes, which read none of them and run as bodies are decoded.
    pub fn with_size(mut self, size: Size) -> Self {
        let name = match size {
            Size::Any => return self,
            Size::Small => "force-optsize",
            Size::Smallest => "force-minsize",
        };
        let position = self.rows.iter().take_while(|row| matches!(row.pass, Pass::Function(_))).count();
        self.rows.insert(position, find_row(name).expect("it is a known pass"));
        self
    }

    /// Reads the text of `-passes=`.
    pub fn from_names(names: &str) -> Result<Self> {
        let (mut pipeline, mut depth) = (Self::default(), 0);
        for part in names.split_inclusive([',', '(', ')']) {
            let text = part.trim_end_matches([',', '(', ')']).trim();
            if part.ends_with('(') {
                if !WRAPPERS.contains(&without_options(text)) {
                    return Err(Error::new(format!(
                        "'{text}' cannot hold other passes; use one of {}",
                        WRAPPERS.join(", ")
                    )));
                }
                depth += 1;
                continue;
            }
            pipeline.add(text)?;
            depth -= i32::from(part.ends_with(')'));
            if depth < 0 {
                break;
            }
        }
        if depth != 0 {
            return Err(Error::new(format!("unbalanced parentheses in the passes '{names}'")));
        }
        Ok(pipeline)
    }

    /// False if it does only what every level must.
    pub(crate) fn optimizes(&self) -> bool {
        self.rows.iter().any(|row| !matches!(row.pass, Pass::Inline(Policy::AlwaysInlineOnly)))
    }

    pub(crate) fn removes_dead_globals(&self) -> bool {
        self.rows.iter().any(|row| row.name == GLOBAL_DCE)
    }

    fn add(&mut self, text: &str) -> Result<()> {
        let level = match text {
            "default<O0>" => Level::O0,
            "default<O1>" => Level::O1,
            "default<O2>" => Level::O2,
            "default<Os>" | "default<Oz>" => {
                let size = if text.contains('s') { Size::Small } else { Size::Smallest };
                self.rows.extend(Self::for_level(Level::O2).with_size(size).rows);
                return Ok(());
            }
            "default<O3>" => Level::O3,
            // The readers verify, and analyses are computed as they are needed.
            _ if matches!(without_options(text), "" | "verify" | "require" | "invalidate") => return Ok(()),
            _ => {
                let unknown = || {
                    Error::new(format!("unknown pass '{text}'; {}", suggest_pass(without_options(text), &pass_names())))
                };
                self.rows.push(find_row(text).ok_or_else(unknown)?);
                return Ok(());
            }
        };
        self.rows.extend(Self::for_level(level).rows);
        Ok(())
    }
}

/// Runs a pipeline on a module, and returns the bodies of the functions that are left. If it has nothing to do, the
/// bodies are not even decoded.
pub fn optimize<'a>(
    module: &mut Module,
    bodies: Box<dyn Bodies + 'a>,
    pipeline: &Pipeline,
    additions: Option<&'static lemmac_rules::Additions>,
    observer: &dyn Observer,
) -> Result<Box<dyn Bodies + 'a>> {
    let must_inline = |id: GlobalId| module[id].has_body() && module.attributes(id).function.has(Attr::AlwaysInline);
    let rows = &pipeline.rows;
    if !pipeline.optimizes() && (rows.is_empty() || !module.global_ids().any(must_inline)) {
        return Ok(bodies);
    }
    let mut runs = rows
        .chunk_by(|left, right| {
            matches!((left.pass, right.pass), (Pass::Function(_) | Pass::Inline(_), Pass::Function(_)))
        })
        .peekable();
    let first = runs.next_if(|run| matches!(run[0].pass, Pass::Function(_))).unwrap_or_default();
    crate::combine::declare_checked_pairs(&mut module.types);
    let mut program = Program::new(module, observer, additions);
    program.load(&*bodies, first, pipeline)?;
    drop(bodies);
    for run in runs {
        match run[0].pass {
            Pass::Function(_) => program.run_on_each(program.module.global_ids(), run)?,
            Pass::Inline(policy) => bottom_up::run(&mut program, policy, run)?,
            Pass::Program(pass) => {
                observer.time(run[0].name, || pass(&mut program));
                program.report(run[0].name)?;
            }
        }
    }
    Ok(Box::new(program.into_bodies()))
}
