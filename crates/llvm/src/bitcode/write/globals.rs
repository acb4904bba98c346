//! The records of comdats, variables, functions, aliases and ifuncs.

use super::Writer;
use super::instructions::alignment;
use crate::bitcode::module as code;
use crate::common::Callee;
use crate::print::names::Numbering;
use lemmac_ir::{GlobalId, GlobalKind, Result, Value};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Symbol {
    Global(GlobalId),
    /// What an opcode calls.
    Intrinsic(String),
}

impl Writer<'_> {
    /// The declaration of an intrinsic that has an opcode is written only if something still names it.
    pub(super) fn number_globals(&mut self) {
        for id in self.module.global_ids() {
            if !self.is_removed(id) && Callee::classify(&self.module[id].name) == Callee::Plain {
                self.globals.number(Symbol::Global(id));
            }
        }
    }

    fn named(&mut self, code: u32, name: &[u8], fields: &[u64]) {
        self.out.record(code, &[&[self.strings.len() as u64, name.len() as u64], fields].concat());
        self.strings.extend(name);
    }

    pub(super) fn write_globals(&mut self) -> Result<()> {
        let (module, mut comdats) = (self.module, Numbering::default());
        for symbol in &self.globals.items {
            if let Symbol::Global(id) = *symbol {
                module[id].comdat.map(|comdat| comdats.number(comdat));
                module[id].section.as_ref().map(|section| self.sections.number(section));
            }
        }
        self.sections.items.iter().for_each(|section| self.out.named_record(code::SECTION_NAME, &[], section));
        for comdat in comdats.items.iter().map(|&index| &module.comdats[index as usize]) {
            self.named(code::COMDAT, &comdat.name, &[comdat.kind as u64 + 1]);
        }
        let mut index = 0;
        while let Some(symbol) = self.globals.items.get(index).cloned() {
            match symbol {
                Symbol::Global(id) => {
                    self.global(id, module[id].comdat.map_or(0, |comdat| comdats.number(comdat) as u64 + 1))?
                }
                Symbol::Intrinsic(name) => {
                    let mut fields = [0; 17];
                    (fields[0], fields[2]) = (self.intrinsics[&name], true.into());
                    fields[16] = module.types.layout().program_address_space.into();
                    self.named(code::FUNCTION, name.as_bytes(), &fields);
                }
            }
            index += 1;
        }
        Ok(())
    }

    /// One more than its number, or zero.
    fn optional_constant(&mut self, value: Value) -> u64 {
        if value.is_none() { 0 } else { self.constant_number(&self.module.constants, value) + 1 }
    }

    fn global(&mut self, id: GlobalId, comdat: u64) -> Result<()> {
        const EXPLICIT_TYPE: u64 = 2;
        let global = &self.module[id];
        let (ty, space, align) =
            (self.ty(global.value_type), u64::from(global.address_space), global.align.map_or(0, alignment));
        let linkage = (0..).find(|&number| code::linkage(number) == Ok(global.linkage)).expect("each has a number");
        let section = global.section.as_ref().map_or(0, |section| self.sections.number(section) as u64 + 1);
        let (visibility, dll, unnamed) =
            (global.visibility as u64, global.dll_storage as u64, global.unnamed_addr as u64);
        let (tls, local) = (global.thread_local.map_or(0, |model| model as u64 + 1), global.dso_local.into());
        let attributes = self.attribute_list(global.attributes())?;
        #[rustfmt::skip]
        let (code, fields) = match global.kind {
            GlobalKind::Function { defined, convention, personality, .. } => (code::FUNCTION, vec![
                ty, convention.0.into(), (!defined).into(), linkage, attributes, align, section, visibility, 0, unnamed,
                0, dll, comdat, 0, self.optional_constant(personality), local, space,
            ]),
            GlobalKind::Variable { initializer, constant, externally_initialized, .. } => (code::VARIABLE, vec![
                ty, space << 2 | EXPLICIT_TYPE | u64::from(constant), self.optional_constant(initializer), linkage,
                align, section, visibility, tls, unnamed, externally_initialized.into(), dll, comdat, attributes, local,
            ]),
            GlobalKind::Alias { target } => {
                (code::ALIAS, vec![ty, space, self.optional_constant(target) - 1, linkage, visibility, dll, tls, unnamed, local])
            }
            GlobalKind::IFunc { resolver } => {
                (code::IFUNC, vec![ty, space, self.optional_constant(resolver) - 1, linkage, visibility, local])
            }
            GlobalKind::Removed => unreachable!("it gets no number"),
        };
        self.named(code, &global.name, &fields);
        Ok(())
    }
}
