//! Comdats, variables, aliases and the heads of functions.

use super::names::{Identifier, LocalNames, Quoted};
use super::obsolete::modernize;
use super::{Printer, put};
use crate::common::Callee;
use lemmac_ir::{Function, Global, GlobalId, GlobalKind, Linkage, TlsModel, UnnamedAddr, Visibility};
use std::collections::BTreeSet;

impl Printer<'_> {
    pub(super) fn globals(&mut self) {
        let module = self.module;
        let select = |wanted: fn(&GlobalKind) -> bool| module.global_ids().filter(move |&id| wanted(&module[id].kind));
        let variables = select(|kind| matches!(kind, GlobalKind::Variable { .. }));
        let aliases = select(|kind| matches!(kind, GlobalKind::Alias { .. } | GlobalKind::IFunc { .. }));
        let (functions, intrinsics): (Vec<_>, Vec<_>) = select(|kind| matches!(kind, GlobalKind::Function { .. }))
            .partition(|&id| Callee::classify(&module[id].name) == Callee::Plain);
        let all = variables.clone().chain(aliases.clone()).chain(functions.iter().copied());
        for id in all.clone().filter(|&id| module[id].name.is_empty()) {
            self.unnamed_globals.number(id);
        }
        self.section(|printer| {
            // By name, since LLVM's text and bitcode list them in different orders.
            let used = all.filter_map(|id| module[id].comdat).map(|index| &module.comdats[index as usize]);
            for (name, kind) in used.map(|comdat| (&comdat.name, comdat.kind)).collect::<BTreeSet<_>>() {
                put!(printer, "${} = comdat {}\n", Identifier(name), kind.name());
            }
        });
        self.section(|printer| variables.for_each(|id| printer.variable_or_alias(id)));
        self.section(|printer| aliases.for_each(|id| printer.variable_or_alias(id)));
        for id in functions {
            let body = self.bodies.get(id.index()).and_then(Option::as_ref).filter(|_| module[id].has_body());
            self.section(|printer| printer.function(id, body.map(modernize).as_deref()));
        }
        for id in intrinsics {
            if self.named_intrinsics.contains(&id) {
                self.declarations.remove(&*module[id].display_name());
                self.section(|printer| printer.function(id, None));
            }
        }
        for declaration in std::mem::take(&mut self.declarations).into_values() {
            put!(self, "\n{declaration}\n");
        }
    }

    fn linkage_and_visibility(&mut self, global: &Global) {
        if global.linkage != Linkage::External {
            self.keyword(global.linkage.name());
        }
        let is_hidden = global.visibility != Visibility::Default;
        let implies_local = global.linkage.is_local() || is_hidden && global.linkage != Linkage::ExternWeak;
        self.text_if(global.dso_local && !implies_local, "dso_local ");
        if is_hidden {
            self.keyword(global.visibility.name());
        }
        self.keyword(global.dll_storage.name());
    }

    /// The section, the comdat and the alignment, each after `separator`.
    fn placement(&mut self, global: &Global, separator: &str) {
        if let Some(section) = &global.section {
            put!(self, "{separator}section {}", Quoted(section));
        }
        match global.comdat.map(|index| &self.module.comdats[index as usize].name) {
            Some(name) if *name == global.name => put!(self, "{separator}comdat"),
            Some(name) => put!(self, "{separator}comdat(${})", Identifier(name)),
            None => {}
        }
        if let Some(align) = global.align {
            put!(self, "{separator}align {align}");
        }
    }

    fn variable_or_alias(&mut self, id: GlobalId) {
        let (module, global) = (self.module, &self.module[id]);
        self.global_name(id);
        self.text(" = ");
        self.text_if(global.linkage == Linkage::External && !global.is_definition(), "external ");
        self.linkage_and_visibility(global);
        match global.thread_local {
            Some(TlsModel::GeneralDynamic) => self.keyword("thread_local"),
            Some(model) => put!(self, "thread_local({}) ", model.name()),
            None => {}
        }
        self.keyword(global.unnamed_addr.name());
        match global.kind {
            GlobalKind::Variable { initializer, constant, externally_initialized, attributes } => {
                if global.address_space != 0 {
                    put!(self, "addrspace({}) ", global.address_space);
                }
                self.text_if(externally_initialized, "externally_initialized ");
                self.keyword(if constant { "constant" } else { "global" });
                if initializer.is_some() {
                    self.typed(&module.constants, initializer)
                } else {
                    self.ty(global.value_type)
                }
                self.placement(global, ", ");
                self.attachments(global.attachments.iter().copied(), ", ");
                self.attribute_group(&module[attributes].function);
            }
            GlobalKind::Alias { target } | GlobalKind::IFunc { resolver: target } => {
                self.keyword(if matches!(global.kind, GlobalKind::Alias { .. }) { "alias" } else { "ifunc" });
                self.ty(global.value_type);
                self.text(", ");
                let text = self.capture(|printer| printer.value(&module.constants, target));
                // These are written without their type.
                if !["getelementptr", "addrspacecast", "inttoptr"].iter().any(|word| text.starts_with(word)) {
                    put!(self, "{} ", module.constants.ty(target));
                }
                self.text(&text);
            }
            GlobalKind::Function { .. } | GlobalKind::Removed => {}
        }
        self.text("\n");
    }

    /// With no body it is a declaration.
    pub(super) fn function(&mut self, id: GlobalId, body: Option<&Function>) {
        let (module, global) = (self.module, &self.module[id]);
        let GlobalKind::Function { convention, attributes, personality, .. } = global.kind else { return };
        let (signature, attributes) = (module.signature(id), &module[attributes]);
        match body {
            Some(body) => {
                (self.current, self.locals) = (id, LocalNames::of(body, &self.addressed_blocks));
                self.text("define");
            }
            None => {
                self.text("declare");
                self.attachments(global.attachments.iter().copied(), " ");
            }
        }
        self.text(" ");
        self.linkage_and_visibility(global);
        self.convention(convention);
        self.result_attributes(&attributes.result);
        self.ty(signature.result);
        self.text(" ");
        self.global_name(id);
        self.text("(");
        match body {
            Some(body) => self.list(body.arguments.iter().enumerate(), |printer, (index, &argument)| {
                printer.parameter(body.ty(argument), attributes.parameter(index));
                put!(printer, " %{}", printer.locals.value(argument));
            }),
            None => self.list(signature.parameters.iter().enumerate(), |printer, (index, &ty)| {
                printer.parameter(ty, attributes.parameter(index));
            }),
        }
        self.close_parameters(signature.variadic);
        if global.unnamed_addr != UnnamedAddr::No {
            put!(self, " {}", global.unnamed_addr.name());
        }
        if global.address_space != 0 || module.types.layout().program_address_space != 0 {
            put!(self, " addrspace({})", global.address_space);
        }
        self.attribute_group(&attributes.function);
        self.placement(global, " ");
        if let Some(body) = body {
            if personality.is_some() {
                self.text(" personality ");
                self.typed(&module.constants, personality);
            }
            self.attachments(global.attachments.iter().copied(), " ");
            self.body(body);
        }
        self.text("\n");
    }
}
