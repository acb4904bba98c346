//! The specialized nodes of debug information. One table row says where each field is in the record and how the text
//! spells it; rows list the fields in the text's order. Fields that an older version lacks read as absent.

use super::stream::{Record, invalid, signed};
use crate::common::unsupported;
use lemmac_ir::{MdField, MdId, MdNode, Result};
use std::fmt::Write;

/// What a node's fields need to know of the metadata before it. References are one more than a number, or zero.
pub(super) trait Operands {
    fn string(&self, reference: u64) -> Result<&[u8]>;
    fn integer(&self, reference: u64) -> Option<i64>;
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    Node,
    /// A node's number itself, which cannot be null.
    RequiredNode,
    Text,
    Unsigned,
    Signed32,
    /// An integer, or a reference if this bit of the first field is set.
    Size(u32),
    /// A reference to an integer, which is written bare, or to a node.
    Bound,
    /// An integer that is absent when it has this value.
    Unless(u64),
    /// One more than an integer, or zero.
    Optional,
    /// A bit of the field.
    Bit(u32),
    TrueByDefault,
    Named(fn(u64) -> Option<&'static str>),
    /// A tag that is left out when it has this value.
    TagUnless(u64),
    Flags(&'static str, &'static [(u64, u64, &'static str)]),
    VirtualIndex,
    EnumeratorValue,
    /// What this reader cannot keep, so that the field must be zero.
    Refused,
}

/// The name in the text, the position in the record and the form. A name that ends in `!` is written even when it has
/// its default value.
pub(super) type Field = (&'static str, usize, Form);

use Form::*;

const TAG: Form = Named(tag_name);
pub(super) const ENCODING: Form = Named(|code| gimli::DwAte(code.try_into().ok()?).static_string());
const LANGUAGE: Form = Named(|code| gimli::DwLang(code.try_into().ok()?).static_string());
const CONVENTION: Form = Named(|code| gimli::DwCc(code.try_into().ok()?).static_string());
const CHECKSUM: Form = Named(|code| pick(&["", "CSK_MD5", "CSK_SHA1", "CSK_SHA256"], code));
const EMISSION: Form = Named(|code| pick(&["NoDebug", "FullDebug", "LineTablesOnly", "DebugDirectivesOnly"], code));
const NAME_TABLE: Form = Named(|code| pick(&["Default", "GNU", "None", "Apple"], code));
const MACRO: Form = Named(|code| pick(&["", "DW_MACINFO_define", "DW_MACINFO_undef", "DW_MACINFO_start_file"], code));

fn pick(names: &[&'static str], code: u64) -> Option<&'static str> {
    names.get(code as usize).copied().filter(|name| !name.is_empty())
}

pub(super) fn tag_name(code: u64) -> Option<&'static str> {
    gimli::DwTag(code.try_into().ok()?).static_string()
}

const fn bit(position: u32, name: &'static str) -> (u64, u64, &'static str) {
    (1 << position, 1 << position, name)
}

/// Each is a mask, the value under it and a name.
#[rustfmt::skip]
const FLAGS: Form = Flags("DIFlag", &[
    (3, 1, "Private"), (3, 2, "Protected"), (3, 3, "Public"), (3 << 16, 1 << 16, "SingleInheritance"),
    (3 << 16, 2 << 16, "MultipleInheritance"), (3 << 16, 3 << 16, "VirtualInheritance"),
    (36, 36, "IndirectVirtualBase"), bit(2, "FwdDecl"), bit(3, "AppleBlock"), bit(4, "ReservedBit4"), bit(5, "Virtual"),
    bit(6, "Artificial"), bit(7, "Explicit"), bit(8, "Prototyped"), bit(9, "ObjcClassComplete"),
    bit(10, "ObjectPointer"), bit(11, "Vector"), bit(12, "StaticMember"), bit(13, "LValueReference"),
    bit(14, "RValueReference"), bit(15, "ExportSymbols"), bit(18, "IntroducedVirtual"), bit(19, "BitField"),
    bit(20, "NoReturn"), bit(22, "TypePassByValue"), bit(23, "TypePassByReference"), bit(24, "EnumClass"),
    bit(25, "Thunk"), bit(26, "NonTrivial"), bit(27, "BigEndian"), bit(28, "LittleEndian"),
    bit(29, "AllCallsDescribed"), bit(30, "NameIsSimplified"),
]);

#[rustfmt::skip]
const SUBPROGRAM_FLAGS: Form = Flags("DISPFlag", &[
    bit(0, "Virtual"), bit(1, "PureVirtual"), bit(2, "LocalToUnit"), bit(3, "Definition"), bit(4, "Optimized"),
    bit(5, "Pure"), bit(6, "Elemental"), bit(7, "Recursive"), bit(8, "MainSubprogram"), bit(9, "Deleted"),
    bit(11, "ObjCDirect"),
]);

const BOUNDS: &[Field] =
    &[("count", 1, Bound), ("lowerBound", 2, Bound), ("upperBound", 3, Bound), ("stride", 4, Bound)];
const SUBPROGRAM_FLAGS_FIELD: usize = 9;
pub(super) const EXPRESSION: u32 = 29;

#[rustfmt::skip]
pub(super) fn layout(code: u32) -> Result<(&'static str, &'static [Field])> {
    Ok(match code {
        7 => ("DILocation", &[
            ("line!", 1, Unsigned), ("column", 2, Unsigned), ("scope", 3, RequiredNode), ("inlinedAt", 4, Node),
            ("isImplicitCode", 5, Bit(0)), ("atomGroup", 6, Unsigned), ("atomRank", 7, Unsigned),
        ]),
        13 => ("DISubrange", BOUNDS),
        14 => ("DIEnumerator", &[("name!", 2, Text), ("value", 3, EnumeratorValue), ("isUnsigned", 0, Bit(1))]),
        15 => ("DIBasicType", &[
            ("tag", 1, TagUnless(0x24)), ("name", 2, Text), ("size", 3, Size(1)), ("align", 4, Unsigned),
            ("dataSize", 8, Unsigned), ("encoding", 5, ENCODING), ("num_extra_inhabitants", 7, Unsigned),
            ("flags", 6, FLAGS),
        ]),
        16 => ("DIFile", &[
            ("filename!", 1, Text), ("directory!", 2, Text), ("checksumkind", 3, CHECKSUM), ("checksum", 4, Text),
            ("source", 5, Text),
        ]),
        17 => ("DIDerivedType", &[
            ("tag!", 1, TAG), ("name", 2, Text), ("scope", 5, Node), ("file", 3, Node), ("line", 4, Unsigned),
            ("baseType!", 6, Node), ("size", 7, Size(1)), ("align", 8, Unsigned), ("offset", 9, Size(1)),
            ("flags", 10, FLAGS), ("extraData", 11, Node), ("dwarfAddressSpace", 12, Optional),
            ("annotations", 13, Node), ("ptrAuthKey", 14, Refused),
        ]),
        18 => ("DICompositeType", &[
            ("tag!", 1, TAG), ("name", 2, Text), ("scope", 5, Node), ("file", 3, Node), ("line", 4, Unsigned),
            ("baseType", 6, Node), ("size", 7, Size(2)), ("align", 8, Unsigned), ("offset", 9, Size(2)),
            ("num_extra_inhabitants", 22, Unsigned), ("flags", 10, FLAGS), ("elements", 11, Node),
            ("runtimeLang", 12, LANGUAGE), ("vtableHolder", 13, Node), ("templateParams", 14, Node),
            ("identifier", 15, Text), ("discriminator", 16, Node), ("dataLocation", 17, Node), ("associated", 18, Node),
            ("allocated", 19, Node), ("rank", 20, Bound), ("annotations", 21, Node), ("specification", 23, Node),
            ("enumKind", 24, Unless(u32::MAX as u64)), ("bitStride", 25, Bound),
        ]),
        19 => ("DISubroutineType", &[("flags", 1, FLAGS), ("cc", 3, CONVENTION), ("types!", 2, Node)]),
        20 => ("DICompileUnit", &[
            ("language!", 1, LANGUAGE), ("sourceLanguageVersion", 22, Refused), ("file!", 2, Node),
            ("producer", 3, Text), ("isOptimized!", 4, Bit(0)), ("flags", 5, Text), ("runtimeVersion!", 6, Unsigned),
            ("splitDebugFilename", 7, Text), ("emissionKind!", 8, EMISSION), ("enums", 9, Node),
            ("retainedTypes", 10, Node), ("globals", 12, Node), ("imports", 13, Node), ("macros", 15, Node),
            ("dwoId", 14, Unsigned), ("splitDebugInlining", 16, TrueByDefault), ("debugInfoForProfiling", 17, Bit(0)),
            ("nameTableKind", 18, NAME_TABLE), ("rangesBaseAddress", 19, Bit(0)), ("sysroot", 20, Text),
            ("sdk", 21, Text),
        ]),
        21 => ("DISubprogram", &[
            ("name", 2, Text), ("linkageName", 3, Text), ("scope!", 1, Node), ("file", 4, Node), ("line", 5, Unsigned),
            ("type", 6, Node), ("scopeLine", 7, Unsigned), ("containingType", 8, Node),
            ("virtualIndex", 10, VirtualIndex), ("thisAdjustment", 16, Signed32), ("flags", 11, FLAGS),
            ("spFlags!", SUBPROGRAM_FLAGS_FIELD, SUBPROGRAM_FLAGS), ("unit", 12, Node), ("templateParams", 13, Node),
            ("declaration", 14, Node), ("retainedNodes", 15, Node), ("thrownTypes", 17, Node),
            ("annotations", 18, Node), ("targetFuncName", 19, Text), ("keyInstructions", 20, Bit(0)),
        ]),
        22 => ("DILexicalBlock", &[
            ("scope!", 1, Node), ("file", 2, Node), ("line", 3, Unsigned), ("column", 4, Unsigned),
        ]),
        23 => ("DILexicalBlockFile", &[("scope!", 1, Node), ("file", 2, Node), ("discriminator!", 3, Unsigned)]),
        24 => ("DINamespace", &[("name", 2, Text), ("scope!", 1, Node), ("exportSymbols", 0, Bit(1))]),
        25 => ("DITemplateTypeParameter", &[("name", 1, Text), ("type!", 2, Node), ("defaulted", 3, Bit(0))]),
        26 => ("DITemplateValueParameter", &[
            ("tag", 1, TagUnless(0x30)), ("name", 2, Text), ("type", 3, Node), ("defaulted", 4, Bit(0)),
            ("value!", 5, Node),
        ]),
        27 => ("DIGlobalVariable", &[
            ("name", 2, Text), ("linkageName", 3, Text), ("scope!", 1, Node), ("file", 4, Node), ("line", 5, Unsigned),
            ("type", 6, Node), ("isLocal!", 7, Bit(0)), ("isDefinition!", 8, Bit(0)), ("declaration", 9, Node),
            ("templateParams", 10, Node), ("align", 11, Unsigned), ("annotations", 12, Node),
        ]),
        28 => ("DILocalVariable", &[
            ("name", 2, Text), ("arg", 6, Unsigned), ("scope!", 1, Node), ("file", 3, Node), ("line", 4, Unsigned),
            ("type", 5, Node), ("flags", 7, FLAGS), ("align", 8, Unsigned), ("annotations", 9, Node),
        ]),
        30 => ("DIObjCProperty", &[
            ("name", 1, Text), ("file", 2, Node), ("line", 3, Unsigned), ("setter", 4, Text), ("getter", 5, Text),
            ("attributes", 6, Unsigned), ("type", 7, Node),
        ]),
        31 => ("DIImportedEntity", &[
            ("tag!", 1, TAG), ("name", 5, Text), ("scope!", 2, Node), ("entity", 3, Node), ("file", 6, Node),
            ("line", 4, Unsigned), ("elements", 7, Node),
        ]),
        32 => ("DIModule", &[
            ("scope!", 2, Node), ("name", 3, Text), ("configMacros", 4, Text), ("includePath", 5, Text),
            ("apinotes", 6, Text), ("file", 1, Node), ("line", 7, Unsigned), ("isDecl", 8, Bit(0)),
        ]),
        33 => ("DIMacro", &[("type!", 1, MACRO), ("line", 2, Unsigned), ("name", 3, Text), ("value", 4, Text)]),
        34 => ("DIMacroFile", &[("line", 2, Unsigned), ("file!", 3, Node), ("nodes", 4, Node)]),
        37 => ("DIGlobalVariableExpression", &[("var", 1, Node), ("expr", 2, Node)]),
        40 => ("DILabel", &[
            ("scope!", 1, Node), ("name!", 2, Text), ("file!", 3, Node), ("line!", 4, Unsigned),
            ("column", 5, Unsigned), ("isArtificial", 0, Bit(1)), ("coroSuspendIdx", 6, Unless(u64::MAX)),
        ]),
        41 => ("DIStringType", &[
            ("tag", 1, TagUnless(0x12)), ("name", 2, Text), ("stringLength", 3, Node),
            ("stringLengthExpression", 4, Node), ("stringLocationExpression", 5, Node), ("size", 6, Size(1)),
            ("align", 7, Unsigned), ("encoding", 8, ENCODING),
        ]),
        44 => ("DICommonBlock", &[
            ("scope!", 1, Node), ("declaration!", 2, Node), ("name", 3, Text), ("file", 4, Node), ("line", 5, Unsigned),
        ]),
        45 => ("DIGenericSubrange", BOUNDS),
        47 => ("DIAssignID", &[]),
        12 => return Err(unsupported("the metadata node GenericDINode")),
        48 => return Err(unsupported("the metadata node DISubrangeType")),
        49 => return Err(unsupported("the metadata node DIFixedPointType")),
        _ => return Err(invalid(format_args!("unknown metadata record {code}"))),
    })
}

/// The node for a record. Its [`MdField::Node`]s hold the file's own numbers, for the caller to translate.
pub(super) fn read(code: u32, record: &Record, operands: &impl Operands) -> Result<MdNode> {
    let distinct = record.get(0)? & 1 != 0;
    if code == EXPRESSION {
        return Ok(MdNode::Special { distinct, name: "DIExpression", fields: expression(record.rest(1)) });
    }
    let (name, layout) = layout(code)?;
    let mut fields = Vec::with_capacity(layout.len());
    for &(label, position, form) in layout {
        let always = label.strip_suffix('!');
        let Some(&value) = record.fields().get(position) else { continue };
        let is_default = match form {
            Bit(position) => value >> position & 1 == 0,
            Unless(absent) | TagUnless(absent) => value == absent,
            TrueByDefault => value != 0,
            VirtualIndex => value == 0 && record.optional(SUBPROGRAM_FLAGS_FIELD) & 3 == 0,
            Size(position) if record.optional(0) >> position & 1 != 0 => {
                value == 0 || operands.integer(value) == Some(0)
            }
            RequiredNode | EnumeratorValue => false,
            _ => value == 0,
        };
        if always.is_some() || !is_default {
            let label = always.unwrap_or(label);
            let field = field(form, value, record, operands)?;
            fields.push((label, field.ok_or_else(|| unsupported(format_args!("this value of {name}'s '{label}'")))?));
        }
    }
    Ok(MdNode::Special { distinct, name, fields: fields.into() })
}

fn field(form: Form, value: u64, record: &Record, operands: &impl Operands) -> Result<Option<MdField>> {
    let node = || MdField::Node(MdId((value as u32).wrapping_sub(1)));
    let number = MdField::Int(value.into());
    let word = |text: &str| MdField::Word(text.into());
    Ok(Some(match form {
        Node => node(),
        RequiredNode => MdField::Node(MdId(value as u32)),
        Text => MdField::String(operands.string(value)?.into()),
        Size(position) if record.optional(0) >> position & 1 != 0 => {
            operands.integer(value).map_or_else(node, |size| MdField::Int((size as u64).into()))
        }
        Unsigned | Unless(_) | VirtualIndex | Size(_) => number,
        Signed32 => MdField::Int((value as i32).into()),
        Bound => operands.integer(value).map_or_else(node, |bound| MdField::Int(bound.into())),
        Optional => MdField::Int((value - 1).into()),
        Bit(position) => word(if value >> position & 1 != 0 { "true" } else { "false" }),
        TrueByDefault => word("false"),
        Named(_) if value > u32::MAX.into() => return Ok(None),
        Named(name) => name(value).map_or(number, word),
        TagUnless(_) => tag_name(value).map_or(number, word),
        Flags(prefix, names) => flags(prefix, names, value),
        EnumeratorValue => return Ok(enumerator_value(record).map(MdField::Int)),
        Refused => return Ok(None),
    }))
}

fn flags(prefix: &str, names: &[(u64, u64, &str)], mut bits: u64) -> MdField {
    let mut text = String::new();
    for &(mask, value, name) in names {
        if bits & mask == value {
            bits &= !mask;
            text.extend([if text.is_empty() { "" } else { " | " }, prefix, name]);
        }
    }
    if text.is_empty() {
        return MdField::Int(bits.into());
    }
    if bits != 0 {
        write!(text, " | {bits}").expect("a string takes any text");
    }
    MdField::Word(text.into())
}

fn enumerator_value(record: &Record) -> Option<i128> {
    let (is_unsigned, width) = (record.optional(0) & 2 != 0, record.optional(1));
    let spare = 128u64.checked_sub(width).filter(|&spare| spare < 128)?;
    let word = |position| u128::from(signed(record.optional(position)) as u64);
    let bits = (word(3) | word(4) << 64) << spare;
    if is_unsigned { (bits >> spare).try_into().ok() } else { Some(bits as i128 >> spare) }
}

/// LLVM's own operations, which start at 0x1000, with their numbers of arguments.
const LLVM_OPERATIONS: [(&str, usize); 8] = [
    ("DW_OP_LLVM_fragment", 2),
    ("DW_OP_LLVM_convert", 2),
    ("DW_OP_LLVM_tag_offset", 1),
    ("DW_OP_LLVM_entry_value", 1),
    ("DW_OP_LLVM_implicit_pointer", 0),
    ("DW_OP_LLVM_arg", 1),
    ("DW_OP_LLVM_extract_bits_sext", 2),
    ("DW_OP_LLVM_extract_bits_zext", 2),
];

pub(super) fn operation(code: u64) -> Option<(&'static str, usize)> {
    let Ok(code) = u8::try_from(code) else {
        return LLVM_OPERATIONS.get(code.checked_sub(0x1000)? as usize).copied();
    };
    let arguments = match gimli::DwOp(code) {
        gimli::DW_OP_bregx => 2,
        gimli::DW_OP_constu | gimli::DW_OP_consts | gimli::DW_OP_deref_size => 1,
        gimli::DW_OP_plus_uconst | gimli::DW_OP_regx => 1,
        _ => (gimli::DW_OP_breg0.0..=gimli::DW_OP_breg31.0).contains(&code).into(),
    };
    Some((gimli::DwOp(code).static_string()?, arguments))
}

fn expression(elements: &[u64]) -> Box<[(&'static str, MdField)]> {
    let (mut current, mut arguments_left) = ("", 0);
    let spell = |&element: &u64| {
        let name = if arguments_left == 0 {
            (current, arguments_left) = operation(element).unwrap_or_default();
            Some(current).filter(|name| !name.is_empty())
        } else {
            arguments_left -= 1;
            let is_encoding = current == "DW_OP_LLVM_convert" && arguments_left == 0;
            u8::try_from(element).ok().filter(|_| is_encoding).and_then(|code| gimli::DwAte(code).static_string())
        };
        ("", name.map_or(MdField::Int(element.into()), |name| MdField::Word(name.into())))
    };
    elements.iter().map(spell).collect()
}
