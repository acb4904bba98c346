//! Builds the tree of lexical blocks and inlined calls from the locations of instructions.
//!
//! A location may be inlined twice over: by LLVM, which leaves a chain of `inlinedAt` nodes, and then by lemmac, which
//! leaves a chain in the function's table.

use super::{Node, Position, Scope};
use lemmac_ir::{Function, Loc, MdId, Metadata};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Scopes that nest deeper than this count as the one around them. It also ends cycles in bad metadata.
const MAX_DEPTH: usize = 128;

/// An inlined call: the scope that it is in, and what tells it from the other calls there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Site {
    Outermost,
    ByLemmac(usize, Loc),
    ByLlvm(usize, MdId),
}

pub struct Scopes<'a> {
    metadata: &'a Metadata,
    function: &'a Function,
    pub all: Vec<Scope>,
    depths: Vec<usize>,
    by_node: FxHashMap<(MdId, Site), usize>,
    by_location: FxHashMap<Loc, usize>,
}

impl<'a> Scopes<'a> {
    pub fn new(metadata: &'a Metadata, function: &'a Function, subprogram: MdId) -> Self {
        let all = vec![Scope { node: subprogram, parent: 0, call: None, ranges: Vec::new() }];
        Self {
            metadata,
            function,
            all,
            depths: vec![0],
            by_node: FxHashMap::default(),
            by_location: FxHashMap::default(),
        }
    }

    /// Gives some code to a scope and to all around it.
    pub fn cover(&mut self, mut scope: usize, range: Range<u32>) {
        while scope != 0 {
            match self.all[scope].ranges.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => self.all[scope].ranges.push(range.clone()),
            }
            scope = self.all[scope].parent;
        }
    }

    pub fn of(&mut self, loc: Loc) -> usize {
        let (mut chain, mut next) = (Vec::new(), loc);
        while let Some(&(location, call)) =
            self.function.source_location(next).filter(|_| !self.by_location.contains_key(&next))
        {
            chain.push((std::mem::replace(&mut next, call), location.scope));
        }
        for (own, node) in chain.into_iter().rev() {
            let scope = self.enter_at(node, own);
            self.by_location.insert(own, scope);
        }
        self.by_location.get(&loc).copied().unwrap_or(0)
    }

    pub fn of_variable(&mut self, variable: MdId, loc: Loc) -> usize {
        self.of(loc);
        self.enter_at(Node::new(self.metadata, variable).child("scope").id, loc)
    }

    /// The scope for a node in the frame of a location. Requires that the location's call is known.
    fn enter_at(&mut self, node: MdId, loc: Loc) -> usize {
        let Some(&(location, call)) = self.function.source_location(loc) else { return 0 };
        let (mut site, mut position) = (Site::Outermost, None);
        if let Some((outer, _)) = self.function.source_location(call) {
            site = Site::ByLemmac(self.by_location[&call], call);
            position = Some(Position { line: outer.line, column: outer.column, scope: outer.scope });
        }
        let first = Node::new(self.metadata, location.inlined_at);
        let calls = std::iter::successors(Some(first), |call| Some(call.child("inlinedAt")));
        let calls: Vec<Node> = calls.take_while(|call| call.kind == "DILocation").take(MAX_DEPTH).collect();
        for call in calls.into_iter().rev() {
            let [line, column] = ["line", "column"].map(|name| call.number(name).unwrap_or(0) as u32);
            let scope = call.child("scope").id;
            site = Site::ByLlvm(self.enter(scope, site, position), call.id);
            position = Some(Position { line, column, scope });
        }
        self.enter(node, site, position)
    }

    fn enter(&mut self, node: MdId, site: Site, call: Option<Position>) -> usize {
        let (mut missing, mut node) = (Vec::new(), Node::new(self.metadata, node));
        let mut scope = match site {
            Site::Outermost => 0,
            Site::ByLemmac(around, _) | Site::ByLlvm(around, _) => around,
        };
        for _ in 0..MAX_DEPTH {
            if let Some(&known) = self.by_node.get(&(node.id, site)) {
                scope = known;
                break;
            }
            match node.kind {
                "DILexicalBlock" => missing.push((node.id, None)),
                "DILexicalBlockFile" => {}
                kind => {
                    missing.extend((kind == "DISubprogram" && call.is_some()).then_some((node.id, call)));
                    break;
                }
            }
            node = node.child("scope");
        }
        for (node, call) in missing.into_iter().rev() {
            if self.depths[scope] < MAX_DEPTH {
                self.depths.push(self.depths[scope] + 1);
                self.all.push(Scope { node, parent: scope, call, ranges: Vec::new() });
                scope = self.all.len() - 1;
            }
            self.by_node.insert((node, site), scope);
        }
        scope
    }
}
