//! Fills in the entries of types, members, namespaces, subprograms and global variables.

use super::Writer;
use crate::debug::Node;
use gimli::write::{AttributeValue, Expression, UnitEntryId};
use gimli::*;

const FLAGS: [(&str, DwAt); 8] = [
    ("DIFlagArtificial", DW_AT_artificial),
    ("DIFlagEnumClass", DW_AT_enum_class),
    ("DIFlagExplicit", DW_AT_explicit),
    ("DIFlagExportSymbols", DW_AT_export_symbols),
    ("DIFlagFwdDecl", DW_AT_declaration),
    ("DIFlagNoReturn", DW_AT_noreturn),
    ("DIFlagPrototyped", DW_AT_prototyped),
    ("DIFlagVector", DW_AT_GNU_vector),
];

fn bytes(bits: Option<i128>) -> Option<i128> {
    bits.map(|bits| bits / 8)
}

impl<'a> Writer<'a> {
    pub(super) fn tag_of(&self, node: Node) -> Option<DwTag> {
        let stated = self.code(node, "tag").filter(|&code| code != 0).map(DwTag);
        match node.kind {
            "DIBasicType" => stated.or(Some(DW_TAG_base_type)),
            "DIStringType" => Some(DW_TAG_string_type),
            "DIDerivedType" | "DICompositeType" | "DIImportedEntity" => stated,
            "DISubroutineType" => Some(DW_TAG_subroutine_type),
            "DISubprogram" => Some(DW_TAG_subprogram),
            "DINamespace" => Some(DW_TAG_namespace),
            "DIModule" => Some(DW_TAG_module),
            "DIGlobalVariable" => Some(DW_TAG_variable),
            _ => None,
        }
    }

    pub(super) fn fill(&mut self, node: Node<'a>, entry: UnitEntryId) {
        self.set_declaration(entry, node);
        for flag in node.word("flags").split(" | ").filter(|flag| !flag.is_empty()) {
            let (name, value) = match flag {
                "DIFlagPublic" => (DW_AT_accessibility, AttributeValue::Accessibility(DW_ACCESS_public)),
                "DIFlagProtected" => (DW_AT_accessibility, AttributeValue::Accessibility(DW_ACCESS_protected)),
                "DIFlagPrivate" => (DW_AT_accessibility, AttributeValue::Accessibility(DW_ACCESS_private)),
                "DIFlagTypePassByValue" => {
                    (DW_AT_calling_convention, AttributeValue::CallingConvention(DW_CC_pass_by_value))
                }
                "DIFlagTypePassByReference" => {
                    (DW_AT_calling_convention, AttributeValue::CallingConvention(DW_CC_pass_by_reference))
                }
                _ if let Some(known) = FLAGS.iter().find(|known| known.0 == flag) => {
                    (known.1, AttributeValue::FlagPresent)
                }
                _ => continue,
            };
            self.set(entry, name, value);
        }
        self.set_number(entry, DW_AT_alignment, bytes(node.number("align")).filter(|&align| align > 0));
        self.refer(entry, DW_AT_specification, node.child("declaration"));
        node.list("templateParams").for_each(|parameter| self.template_parameter(entry, parameter));
        match node.kind {
            "DIBasicType" | "DIStringType" => {
                self.set_number(entry, DW_AT_encoding, self.code(node, "encoding").map(i128::from));
                let is_sized = self.tag_of(node) != Some(DW_TAG_unspecified_type);
                self.set_number(
                    entry,
                    DW_AT_byte_size,
                    is_sized.then(|| node.number("size").unwrap_or(0).saturating_add(7) / 8),
                );
            }
            "DIDerivedType" => self.derived_type(node, entry),
            "DICompositeType" => self.composite_type(node, entry),
            "DISubroutineType" => self.signature(node, entry, true),
            "DISubprogram" => self.subprogram(node, entry),
            "DINamespace" => self.set_flag(entry, DW_AT_export_symbols, node.word("exportSymbols") == "true"),
            "DIImportedEntity" => self.refer(entry, DW_AT_import, node.child("entity")),
            "DIGlobalVariable" => {
                self.refer(entry, DW_AT_type, node.child("type"));
                self.set_flag(entry, DW_AT_external, node.word("isLocal") != "true");
                self.set_flag(entry, DW_AT_declaration, node.word("isDefinition") == "false");
            }
            _ => {}
        }
    }

    /// An integer in a field that holds a constant.
    fn constant(&self, node: Node, field: &str) -> Option<i64> {
        self.module.constants.as_i64(self.module.metadata.constant(node.child(field).id)?)
    }

    fn template_parameter(&mut self, owner: UnitEntryId, node: Node<'a>) {
        let tag = match node.kind {
            "DITemplateTypeParameter" => DW_TAG_template_type_parameter,
            "DITemplateValueParameter" if self.constant(node, "value").is_some() => DW_TAG_template_value_parameter,
            _ => return,
        };
        let entry = self.add(owner, tag);
        self.set_text(entry, DW_AT_name, node.text("name"));
        self.refer(entry, DW_AT_type, node.child("type"));
        self.set_number(entry, DW_AT_const_value, self.constant(node, "value").map(i128::from));
    }

    fn derived_type(&mut self, node: Node<'a>, entry: UnitEntryId) {
        self.refer(entry, DW_AT_type, node.child("baseType"));
        let offset = node.number("offset").unwrap_or(0);
        match self.tag_of(node) {
            _ if node.has_flag("DIFlagStaticMember") => {
                self.set_flag(entry, DW_AT_external, true);
                self.set_flag(entry, DW_AT_declaration, true);
                self.set_number(entry, DW_AT_const_value, self.constant(node, "extraData").map(i128::from));
            }
            Some(gimli::DW_TAG_member) if node.has_flag("DIFlagBitField") => {
                self.set_number(entry, DW_AT_bit_size, node.number("size"));
                self.set_number(entry, DW_AT_data_bit_offset, Some(offset));
            }
            // The distance to a virtual base is `offset` bytes before the start of the object's virtual table.
            Some(gimli::DW_TAG_inheritance) if node.has_flag("DIFlagVirtual") => {
                let mut base = Expression::new();
                base.op(DW_OP_dup);
                base.op_deref();
                base.op_constu(offset as u64);
                base.op(DW_OP_minus);
                base.op_deref();
                base.op(DW_OP_plus);
                self.set(entry, DW_AT_data_member_location, AttributeValue::Exprloc(base));
                self.set(entry, DW_AT_virtuality, AttributeValue::Virtuality(DW_VIRTUALITY_virtual));
            }
            Some(gimli::DW_TAG_member | gimli::DW_TAG_inheritance) => {
                self.set_number(entry, DW_AT_data_member_location, Some(offset / 8))
            }
            Some(gimli::DW_TAG_ptr_to_member_type) => self.refer(entry, DW_AT_containing_type, node.child("extraData")),
            _ => {}
        }
    }

    fn composite_type(&mut self, node: Node<'a>, entry: UnitEntryId) {
        let (tag, depth) = (self.tag_of(node), self.entries[&node.id].1);
        self.refer(entry, DW_AT_type, node.child("baseType"));
        self.refer(entry, DW_AT_containing_type, node.child("vtableHolder"));
        if !node.has_flag("DIFlagFwdDecl")
            && !matches!(tag, Some(gimli::DW_TAG_array_type | gimli::DW_TAG_variant_part))
        {
            self.set_number(entry, DW_AT_byte_size, bytes(node.number("size")).or(Some(0)));
        }
        let discriminator = node.child("discriminator");
        if discriminator.kind == "DIDerivedType" {
            let (member, _) = self.add_entry(discriminator, DW_TAG_member, (entry, depth));
            self.set(entry, DW_AT_discr, AttributeValue::UnitRef(member));
        }
        for element in node.list("elements") {
            match (element.kind, self.tag_of(element)) {
                ("DIEnumerator", _) => {
                    let enumerator = self.add(entry, DW_TAG_enumerator);
                    self.set_text(enumerator, DW_AT_name, element.text("name"));
                    self.set_number(enumerator, DW_AT_const_value, element.number("value"));
                }
                ("DISubrange", _) => self.subrange(element, entry),
                (_, Some(own)) if tag == Some(DW_TAG_variant_part) => {
                    let variant = self.add(entry, DW_TAG_variant);
                    self.set_number(variant, DW_AT_discr_value, self.discriminant(element, discriminator));
                    self.add_entry(element, own, (variant, depth + 1));
                }
                (_, Some(own)) => _ = self.add_entry(element, own, (entry, depth)),
                (_, None) => {}
            }
        }
    }

    /// The value that selects a variant, with the sign of the member that holds it.
    fn discriminant(&self, variant: Node, discriminator: Node) -> Option<i128> {
        let constant = self.module.metadata.constant(variant.child("extraData").id)?;
        match discriminator.child("baseType").word("encoding") {
            "DW_ATE_signed" | "DW_ATE_signed_char" => self.module.constants.as_i64(constant).map(i128::from),
            _ => self.module.constants.as_u64(constant).map(i128::from),
        }
    }

    fn subrange(&mut self, node: Node<'a>, array: UnitEntryId) {
        let entry = self.add(array, DW_TAG_subrange_type);
        for (field, name) in
            [("count", DW_AT_count), ("lowerBound", DW_AT_lower_bound), ("upperBound", DW_AT_upper_bound)]
        {
            self.set_number(entry, name, node.number(field).filter(|&bound| name != DW_AT_count || bound >= 0));
            self.refer(entry, name, node.child(field));
        }
    }

    fn signature(&mut self, ty: Node<'a>, entry: UnitEntryId, lists_parameters: bool) {
        let mut types = ty.list("types");
        types.next().into_iter().for_each(|result| self.refer(entry, DW_AT_type, result));
        for parameter in types.filter(|_| lists_parameters) {
            let own = self.add(
                entry,
                if parameter.id.is_none() { DW_TAG_unspecified_parameters } else { DW_TAG_formal_parameter },
            );
            self.refer(own, DW_AT_type, parameter);
            self.set_flag(own, DW_AT_artificial, parameter.has_flag("DIFlagArtificial"));
        }
    }

    fn subprogram(&mut self, node: Node<'a>, entry: UnitEntryId) {
        let is_definition = node.has_flag("DISPFlagDefinition") || node.word("isDefinition") == "true";
        self.signature(node.child("type"), entry, !is_definition);
        self.set_flag(entry, DW_AT_external, !node.has_flag("DISPFlagLocalToUnit"));
        self.set_flag(entry, DW_AT_main_subprogram, node.has_flag("DISPFlagMainSubprogram"));
        self.set_flag(entry, DW_AT_declaration, !is_definition);
        if is_definition && !self.concrete.contains(&node.id) {
            self.set(entry, DW_AT_inline, AttributeValue::Inline(DW_INL_inlined));
        }
        if is_definition && node.child("type").list("types").skip(1).any(|parameter| parameter.id.is_none()) {
            self.add(entry, DW_TAG_unspecified_parameters);
        }
        let kinds = [("DISPFlagVirtual", DW_VIRTUALITY_virtual), ("DISPFlagPureVirtual", DW_VIRTUALITY_pure_virtual)];
        if let Some((_, kind)) = kinds.into_iter().find(|kind| node.has_flag(kind.0)) {
            let mut slot = Expression::new();
            slot.op_constu(node.number("virtualIndex").unwrap_or(0) as u64);
            self.set(entry, DW_AT_virtuality, AttributeValue::Virtuality(kind));
            self.set(entry, DW_AT_vtable_elem_location, AttributeValue::Exprloc(slot));
            self.refer(entry, DW_AT_containing_type, node.child("containingType"));
        }
    }
}
