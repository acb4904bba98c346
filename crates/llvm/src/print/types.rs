//! Types and attributes.

use super::names::{Identifier, Quoted};
use super::{Printer, put};
use crate::conventions::convention_name;
use lemmac_ir::{AttrSet, Attribute, Compound, Convention, Type};

impl Printer<'_> {
    pub(super) fn ty(&mut self, ty: Type) {
        let Some(name) = self.module.types.struct_name(ty) else { return self.type_body(ty) };
        self.structs.number(ty);
        match name {
            [] => put!(self, "%{}", self.unnamed_structs.number(ty)),
            _ => put!(self, "%{}", Identifier(name)),
        }
    }

    fn type_body(&mut self, ty: Type) {
        match self.module.types.compound(ty) {
            None => put!(self, "{ty}"),
            Some(Compound::Opaque) => self.text("opaque"),
            Some(Compound::Struct { fields, packed }) => self.braced(*packed, fields.iter().copied(), Self::ty),
            Some(Compound::Array { element, length }) => {
                put!(self, "[{length} x ");
                self.ty(*element);
                self.text("]");
            }
            Some(Compound::Function(signature)) => {
                self.ty(signature.result);
                self.text(" (");
                self.list(signature.parameters.iter().copied(), Self::ty);
                self.close_parameters(signature.variadic);
            }
        }
    }

    pub(super) fn close_parameters(&mut self, variadic: bool) {
        self.text_if(variadic && !self.out.ends_with('('), ", ");
        self.text(if variadic { "...)" } else { ")" });
    }

    /// The fields of a struct type or constant.
    pub(super) fn braced<T>(
        &mut self,
        packed: bool,
        items: impl ExactSizeIterator<Item = T>,
        print: impl FnMut(&mut Self, T),
    ) {
        let padding = if items.len() == 0 { "" } else { " " };
        put!(self, "{}{padding}", if packed { "<{" } else { "{" });
        self.list(items, print);
        put!(self, "{padding}{}", if packed { "}>" } else { "}" });
    }

    /// Printing one may add more.
    pub(super) fn struct_definitions(&mut self) {
        self.section(|printer| {
            let mut index = 0;
            while let Some(&ty) = printer.structs.items.get(index) {
                printer.ty(ty);
                printer.text(" = type ");
                printer.type_body(ty);
                printer.text("\n");
                index += 1;
            }
        });
    }

    /// Followed by a space, if it prints at all.
    pub(super) fn convention(&mut self, convention: Convention) {
        match convention_name(convention) {
            _ if convention == Convention::C => {}
            Some(name) => self.keyword(name),
            None => put!(self, "cc {} ", convention.0),
        }
    }

    fn attribute(&mut self, attribute: &Attribute, in_group: bool) {
        match attribute {
            Attribute::Word(name) => self.text(name),
            Attribute::Int(name, value) if in_group && name.starts_with("align") => put!(self, "{name}={value}"),
            Attribute::Int(name, value) if &**name == "align" => put!(self, "align {value}"),
            Attribute::Int(name, value) => put!(self, "{name}({value})"),
            Attribute::Text(name, text) => put!(self, "{name}({text})"),
            Attribute::Type(name, ty) => {
                put!(self, "{name}(");
                self.ty(*ty);
                self.text(")");
            }
            Attribute::String(key, value) if value.is_empty() => put!(self, "{}", Quoted(key)),
            Attribute::String(key, value) => put!(self, "{}={}", Quoted(key), Quoted(value)),
        }
    }

    /// Each is followed by a space.
    pub(super) fn result_attributes(&mut self, set: &AttrSet) {
        for attribute in set.all() {
            self.attribute(attribute, false);
            self.text(" ");
        }
    }

    /// A parameter's type and then its attributes.
    pub(super) fn parameter(&mut self, ty: Type, set: &AttrSet) {
        self.ty(ty);
        for attribute in set.all() {
            self.text(" ");
            self.attribute(attribute, false);
        }
    }

    /// ` #N`, unless the set is empty.
    pub(super) fn attribute_group(&mut self, set: &AttrSet) {
        let text = self.capture(|printer| {
            for attribute in set.all() {
                printer.attribute(attribute, true);
                printer.text(" ");
            }
        });
        if !text.is_empty() {
            put!(self, " #{}", self.attribute_groups.number(text));
        }
    }

    pub(super) fn attribute_groups(&mut self) {
        self.section(|printer| {
            for (number, text) in printer.attribute_groups.items.iter().enumerate() {
                put!(printer, "attributes #{number} = {{ {text}}}\n");
            }
        });
    }
}
