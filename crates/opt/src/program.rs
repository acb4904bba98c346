//! A module with its bodies in memory, and the parallel loops that run function passes on them.

use crate::inline::{Callees, Summary};
use crate::interprocedural::liveness::Liveness;
use crate::pipeline::{Pipeline, Row};
use crate::queries::all_values;
use crate::worker::Worker;
use lemmac_ir::{Attr, Bodies, Function, GlobalId, GlobalKind, Module, Observer, Op, Result, StoredBodies, Value};
use rayon::prelude::*;
use std::sync::{Mutex, MutexGuard};

pub struct Body {
    pub function: Function,
    /// The globals that it names, with how often. A global may be listed once for each offset.
    pub references: Vec<(GlobalId, u32)>,
    pub summary: Summary,
    /// See [`Worker::run`].
    is_settled: bool,
}

impl Body {
    fn new(module: &Module, function: Function) -> Box<Self> {
        let mut body =
            Box::new(Self { function, references: Vec::new(), summary: Summary::default(), is_settled: false });
        body.refresh(module);
        body
    }

    /// For when the function has changed.
    pub fn refresh(&mut self, module: &Module) {
        self.is_settled = false;
        let function = &self.function;
        let used = all_values(function).filter(|&value| function[value].uses() > 0);
        self.references.clear();
        self.references
            .extend(used.filter_map(|value| Some((global_named_by(function, value)?, function[value].uses()))));
        self.summary = Summary::of(module, function);
    }
}

#[inline]
pub fn global_named_by(function: &Function, constant: Value) -> Option<GlobalId> {
    match function.op(constant) {
        Op::Global => Some(function.global_of(constant).0),
        Op::BlockAddress => Some(function.block_address_of(constant).0),
        _ => None,
    }
}

pub struct Program<'a> {
    pub module: &'a mut Module,
    /// By global.
    pub bodies: Vec<Option<Box<Body>>>,
    pub observer: &'a dyn Observer,
    /// One for each thread of the pool.
    workers: Vec<Mutex<Worker>>,
}

impl<'a> Program<'a> {
    pub fn new(
        module: &'a mut Module,
        observer: &'a dyn Observer,
        additions: Option<&'static lemmac_rules::Additions>,
    ) -> Self {
        let bodies = module.global_ids().map(|_| None).collect();
        let workers = (0..rayon::current_num_threads()).map(|_| Mutex::new(Worker::new(additions))).collect();
        Self { module, bodies, observer, workers }
    }

    fn worker(&self) -> MutexGuard<'_, Worker> {
        self.workers[rayon::current_thread_index().unwrap_or(0)].lock().expect("no pass panics")
    }

    /// Decodes bodies, and runs `rows` on each while it is still in the cache. If the pipeline would remove
    /// what nothing refers to, that goes now, without being decoded.
    pub fn load(&mut self, source: &dyn Bodies, rows: &[Row], pipeline: &Pipeline) -> Result<()> {
        let is_optimizing = pipeline.optimizes();
        let mut liveness = Liveness::new(self.module);
        if !pipeline.removes_dead_globals() {
            self.module.global_ids().for_each(|id| liveness.mark(id));
        }
        loop {
            let (module, reached) = (&*self.module, liveness.advance(self.module));
            if reached.is_empty() {
                liveness.remove_dead(self);
                return Ok(());
            }
            let load = |&id| {
                let mut function = source.take(module, id)?;
                if is_optimizing && !module.attributes(id).function.has(Attr::OptNone) {
                    function.debug_records.clear();
                    function.flatten_addresses(&module.types);
                }
                self.worker().run(module, &mut function, &mut false, None, rows, self.observer)?;
                Ok(Body::new(module, function))
            };
            // Collected first, so that the error is that of the first function and not of the fastest thread.
            for (id, body) in reached.iter().zip(reached.par_iter().map(load).collect::<Vec<Result<_>>>()) {
                let body = self.bodies[id.index()].insert(body?);
                body.references.iter().for_each(|&(global, _)| liveness.mark(global));
            }
        }
    }

    /// Runs passes on bodies that are taken out of the program.
    pub fn run_on<'r>(
        &self,
        bodies: &mut [Box<Body>],
        callees: Option<Callees>,
        rows_for: impl Fn(&Body) -> &'r [Row] + Sync,
    ) -> Result<()> {
        let run = |body: &mut Box<Body>| {
            let (rows, mut is_settled) = (rows_for(body), body.is_settled);
            if self.worker().run(self.module, &mut body.function, &mut is_settled, callees, rows, self.observer)? {
                body.refresh(self.module);
            }
            body.is_settled = is_settled;
            Ok(())
        };
        bodies.par_iter_mut().with_max_len(1).map(run).collect::<Vec<_>>().into_iter().collect()
    }

    /// Runs `rows` on those of the globals that have bodies.
    pub fn run_on_each(&mut self, globals: impl Iterator<Item = GlobalId>, rows: &[Row]) -> Result<()> {
        let mut bodies: Vec<_> = globals.filter_map(|id| self.bodies[id.index()].take()).collect();
        self.run_on(&mut bodies, None, |_| rows)?;
        for body in bodies {
            let index = body.function.id.index();
            self.bodies[index] = Some(body);
        }
        Ok(())
    }

    /// Shows the observer every function after a pass on the whole program.
    pub fn report(&self, pass: &'static str) -> Result<()> {
        let mut bodies = self.bodies.iter().flatten().filter(|_| self.observer.is_active());
        bodies.try_for_each(|body| self.observer.after_pass(pass, self.module, &body.function))
    }

    pub fn remove(&mut self, id: GlobalId) -> Option<Box<Body>> {
        let global = &mut self.module.globals[id.index()];
        (global.kind, global.comdat) = (GlobalKind::Removed, None);
        global.attachments.clear();
        self.bodies[id.index()].take()
    }

    pub fn into_bodies(self) -> StoredBodies {
        StoredBodies::new(self.bodies.into_iter().map(|body| body.map(|body| body.function)).collect())
    }
}
