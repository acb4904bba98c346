//! The entries and the line tables of functions that have code.
//!
//! A function that is inlined somewhere has an abstract entry, with its name and type, and each copy refers to that.
//! Variables are spelled out in each copy.

use super::{Writer, address_of, locations};
use crate::debug::{Description, Node, PlacedVariable, Whereabouts};
use crate::output::CompiledFunction;
use gimli::write::{AttributeValue, Expression, Location, LocationList, Range, RangeList, UnitEntryId};
use lemmac_ir::GlobalId;
use rustc_hash::{FxHashMap, FxHashSet};

/// A variable of a scope, with its place if that is known.
type Local<'a, 'b> = (Node<'a>, Option<&'b PlacedVariable>);

impl<'a> Writer<'a> {
    pub(super) fn functions(&mut self, functions: &[(&CompiledFunction, &Description)]) {
        let mut copies: FxHashMap<_, u32> = FxHashMap::default();
        for (_, description) in functions {
            let inlined = description.scopes.iter().filter(|scope| scope.call.is_some() && !scope.ranges.is_empty());
            description.scopes[..1].iter().chain(inlined).for_each(|scope| *copies.entry(scope.node).or_default() += 1);
        }
        self.concrete = functions.iter().map(|entry| entry.1.scopes[0].node).filter(|node| copies[node] == 1).collect();

        let mut ranges = Vec::new();
        for &(function, description) in functions {
            self.lines(function, description);
            self.function(function, description);
            ranges.push(Range::StartLength { begin: address_of(function.id, 0), length: function.code.len() as u64 });
        }
        if !ranges.is_empty() {
            let (root, ranges) = (self.dwarf.unit.root(), self.dwarf.unit.ranges.add(RangeList(ranges)));
            self.set(root, gimli::DW_AT_low_pc, AttributeValue::Address(gimli::write::Address::Constant(0)));
            self.set(root, gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        }
    }

    fn lines(&mut self, function: &CompiledFunction, description: &Description) {
        self.dwarf.unit.line_program.begin_sequence(Some(address_of(function.id, 0)));
        let mut previous = None;
        for (index, &(offset, position)) in description.lines.iter().enumerate() {
            let file = self.file_of(self.node(position.scope));
            let program = &mut self.dwarf.unit.line_program;
            let row = program.row();
            (row.address_offset, row.file) = (offset.into(), file);
            (row.line, row.column) = (position.line.into(), position.column.into());
            row.prologue_end = index == 1;
            // Stepping stops once on a line, not at each of its columns.
            let is_new = previous.replace((file, position.line)) != Some((file, position.line));
            row.is_statement = position.line != 0 && (is_new || row.prologue_end);
            program.generate_row();
        }
        self.dwarf.unit.line_program.end_sequence(function.code.len() as u64);
    }

    fn function(&mut self, function: &CompiledFunction, description: &Description) {
        let subprogram = self.node(description.scopes[0].node);
        let Some(mut outermost) = self.entry(subprogram) else { return };
        if !self.concrete.contains(&subprogram.id) {
            outermost = self.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram);
            self.refer(outermost, gimli::DW_AT_abstract_origin, subprogram);
        }
        self.set_ranges(outermost, function.id, std::slice::from_ref(&(0..function.code.len() as u32)));
        let mut base = Expression::new();
        base.op(gimli::DW_OP_call_frame_cfa);
        self.set(outermost, gimli::DW_AT_frame_base, AttributeValue::Exprloc(base));

        // By scope. A block with no variables has the entry of the scope around it.
        let mut entries = Vec::with_capacity(description.scopes.len());
        for (scope, locals) in description.scopes.iter().zip(self.locals_by_scope(description)) {
            let around = entries.get(scope.parent).copied().unwrap_or(outermost);
            let is_outermost = entries.is_empty();
            if !is_outermost && (scope.ranges.is_empty() || scope.call.is_none() && locals.is_empty()) {
                entries.push(around);
                continue;
            }
            let mut entry = outermost;
            if !is_outermost {
                let tag =
                    if scope.call.is_some() { gimli::DW_TAG_inlined_subroutine } else { gimli::DW_TAG_lexical_block };
                entry = self.add(around, tag);
                self.set_ranges(entry, function.id, &scope.ranges);
            }
            if let Some(call) = scope.call {
                self.refer(entry, gimli::DW_AT_abstract_origin, self.node(scope.node));
                let file = self.file_of(self.node(call.scope));
                self.set(entry, gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
                self.set_number(entry, gimli::DW_AT_call_line, Some(call.line.into()));
                self.set_number(entry, gimli::DW_AT_call_column, Some(call.column.into()));
            }
            locals.into_iter().for_each(|local| self.local(entry, function.id, local));
            entries.push(entry);
        }
    }

    /// Parameters come first, in order. A variable with no place is listed too, so that it hides others of its name.
    fn locals_by_scope<'b>(&self, description: &'b Description) -> Vec<Vec<Local<'a, 'b>>> {
        let (mut locals, mut seen) = (vec![Vec::new(); description.scopes.len()], FxHashSet::default());
        for variable in description.variables.iter().filter(|variable| seen.insert((variable.scope, variable.node))) {
            locals[variable.scope].push((self.node(variable.node), Some(variable)));
        }
        // By frame and node.
        let (mut frames, mut scopes) = (Vec::new(), FxHashMap::default());
        for (index, scope) in description.scopes.iter().enumerate() {
            frames.push(if index == 0 || scope.call.is_some() { index } else { frames[scope.parent] });
            scopes.insert((frames[index], scope.node), index);
        }
        for (index, scope) in description.scopes.iter().enumerate() {
            let is_present = frames[index] == index && (index == 0 || !scope.ranges.is_empty());
            let declared = self.node(scope.node).list("retainedNodes").take_while(|_| is_present);
            for variable in declared.filter(|node| node.kind == "DILocalVariable") {
                if let Some(&home) = scopes.get(&(index, variable.child("scope").id))
                    && seen.insert((home, variable.id))
                {
                    locals[home].push((variable, None));
                }
            }
        }
        locals.iter_mut().for_each(|list| list.sort_by_key(|local| local.0.number("arg").unwrap_or(i128::MAX)));
        locals
    }

    fn local(&mut self, scope: UnitEntryId, function: GlobalId, (node, placed): Local<'a, '_>) {
        let tag = if node.number("arg").is_some() { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable };
        let entry = self.add(scope, tag);
        // The length of a variable array refers to it.
        self.entries.insert(node.id, (entry, 0));
        self.set_declaration(entry, node);
        self.refer(entry, gimli::DW_AT_type, node.child("type"));
        self.set_flag(entry, gimli::DW_AT_artificial, node.has_flag("DIFlagArtificial"));
        if node.has_flag("DIFlagObjectPointer") {
            self.set(scope, gimli::DW_AT_object_pointer, AttributeValue::UnitRef(entry));
        }

        let Some(placed) = placed else { return };
        let expression = self.node(placed.expression);
        let spell = |place| locations::of_local(place, placed.is_address, expression);
        let location = match &placed.whereabouts {
            Whereabouts::Always(place) => spell(*place).map(AttributeValue::Exprloc),
            Whereabouts::Within(ranges) => {
                let pairs = ranges.iter().map(|(range, place)| {
                    Some(Location::OffsetPair {
                        begin: range.start.into(),
                        end: range.end.into(),
                        data: spell(*place)?,
                    })
                });
                let base = Location::BaseAddress { address: address_of(function, 0) };
                let list = [Some(base)].into_iter().chain(pairs).collect::<Option<_>>();
                list.map(|list| AttributeValue::LocationListRef(self.dwarf.unit.locations.add(LocationList(list))))
            }
        };
        location.into_iter().for_each(|location| self.set(entry, gimli::DW_AT_location, location));
    }
}
