//! Finds where each top-level entity starts, without looking inside brackets.

use super::lexer::{Lexer, Token};
use lemmac_ir::Result;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum EntityKind {
    /// `target`, `source_filename` and `module asm`.
    Header,
    Type,
    Comdat,
    AttributeGroup,
    Metadata,
    Variable,
    Function,
    /// An alias or an ifunc.
    Alias,
    /// Summary entries and use-list orders, which say nothing about the program.
    Ignored,
}

#[derive(Clone, Copy, Debug)]
pub struct Entity {
    pub kind: EntityKind,
    pub start: usize,
    /// Where the next one starts.
    pub end: usize,
    /// Where its name is. A function's comes after its result type.
    pub name: usize,
}

pub const ANY_ENTITY: &str = "a function, a global or another top-level entity";

fn entity_at(lexer: &Lexer) -> Option<EntityKind> {
    let assigned = match lexer.token {
        Token::Local => EntityKind::Type,
        Token::Global => EntityKind::Variable,
        Token::Comdat => EntityKind::Comdat,
        Token::Metadata => EntityKind::Metadata,
        Token::Summary => EntityKind::Ignored,
        _ => {
            return match lexer.word() {
                b"define" | b"declare" => Some(EntityKind::Function),
                b"attributes" => Some(EntityKind::AttributeGroup),
                b"target" if lexer.next_byte() == b'(' => None,
                b"target" | b"source_filename" | b"module" => Some(EntityKind::Header),
                b"uselistorder" | b"uselistorder_bb" => Some(EntityKind::Ignored),
                _ => None,
            };
        }
    };
    (lexer.next_byte() == b'=').then_some(assigned)
}

pub fn outline(mut lexer: Lexer) -> Result<Vec<Entity>> {
    let mut entities: Vec<Entity> = Vec::new();
    while lexer.token != Token::End {
        let start = lexer.start;
        match (entity_at(&lexer), entities.last_mut()) {
            (Some(kind), previous) => {
                if let Some(previous) = previous {
                    previous.end = start;
                }
                entities.push(Entity { kind, start, end: lexer.input.len(), name: start });
            }
            (None, None) => return Err(lexer.expected(ANY_ENTITY)),
            (None, Some(entity)) => match entity.kind {
                EntityKind::Function if lexer.token == Token::Global && entity.name == entity.start => {
                    entity.name = start;
                }
                EntityKind::Variable if matches!(lexer.word(), b"alias" | b"ifunc") => entity.kind = EntityKind::Alias,
                _ => {}
            },
        }
        match lexer.token {
            Token::Sign(b'{') => lexer.skip_brackets(b'{', b'}'),
            Token::Sign(b'(') => lexer.skip_brackets(b'(', b')'),
            Token::Sign(b'[') => lexer.skip_brackets(b'[', b']'),
            _ => lexer.advance(),
        }
    }
    Ok(entities)
}
