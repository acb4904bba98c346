//! Splits a file into items, and expands each `each` line by putting tokens in place of its names.

use super::lexer::tokens;
use super::{Parsed, Token, TokenKind, mistake};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;

const MAX_MEMBERS: usize = 4096;
/// A list or a name can stand for two of the one before it, and so double an item again and again.
const MAX_TOKENS: usize = 1 << 14;
const MAX_NAMES: usize = 64;

/// One member of an item's family.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub tokens: Vec<Token>,
    /// The whole family's text.
    pub span: Range<usize>,
    /// What each name of the family stands for here.
    pub choices: Vec<(String, String)>,
}

/// Splits at the commas that no bracket encloses.
pub(crate) fn split_commas(tokens: &[Token]) -> Vec<&[Token]> {
    let mut depth = 0;
    let parts = tokens.split(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0 && token.is(",")
    });
    parts.collect()
}

fn tuple(tokens: &[Token]) -> Vec<&[Token]> {
    match tokens {
        [open, inner @ .., close] if open.is("(") && close.is(")") => split_commas(inner),
        _ => vec![tokens],
    }
}

fn spelling(tokens: &[Token]) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if index > 0 && tokens[index - 1].end != token.offset {
            text.push(' ');
        }
        text.push_str(&token.text);
    }
    text
}

pub(crate) fn substitute(tokens: &[Token], names: &[&[Token]], values: &[&[Token]]) -> Vec<Token> {
    let mut result = Vec::new();
    for token in tokens {
        let mut token = token.clone();
        if token.kind == TokenKind::String {
            for (name, value) in names.iter().zip(values) {
                token.text = token.text.replace(&format!("{{{}}}", name[0].text), &spelling(value)).into();
            }
        } else if let Some(found) = names.iter().position(|name| token.is(&name[0].text)) {
            let moved =
                |(index, new): (usize, &Token)| Token { starts_line: index == 0 && token.starts_line, ..new.clone() };
            result.extend(values[found].iter().enumerate().map(moved));
            continue;
        }
        result.push(token);
    }
    result
}

type Lists = FxHashMap<Rc<str>, Vec<Token>>;

/// The members of a list, with the names of lists replaced by their members.
fn members<'a>(tokens: &'a [Token], lists: &'a Lists) -> Vec<&'a [Token]> {
    let spliced = |member: &'a [Token]| match member {
        [name] if lists.contains_key(&name.text) => split_commas(&lists[&name.text]),
        _ => vec![member],
    };
    split_commas(tokens).into_iter().flat_map(spliced).collect()
}

fn check_length(tokens: usize, offset: usize) -> Parsed<()> {
    if tokens > MAX_TOKENS {
        return mistake(offset, format!("this item expands to more than {MAX_TOKENS} words and signs"));
    }
    Ok(())
}

fn expand(item: Item, lists: &Lists, out: &mut Vec<Item>, limit: usize) -> Parsed<()> {
    let tokens = &item.tokens;
    if tokens.is_empty() {
        return mistake(item.span.start, "an 'each' line belongs inside an item, and must be indented");
    }
    if item.choices.len() > MAX_NAMES {
        return mistake(item.span.start, format!("a family has at most {MAX_NAMES} names"));
    }
    let Some(start) = tokens.iter().position(|token| token.is("each")) else {
        if out.len() >= limit {
            return mistake(item.span.start, format!("a family has at most {MAX_MEMBERS} members"));
        }
        out.push(item);
        return Ok(());
    };
    let ends_clause = |&at: &usize| tokens[at].starts_line && !tokens[at - 1].is(",");
    let end = (start + 1..tokens.len()).find(ends_clause).unwrap_or(tokens.len());
    let Some(separator) = (start..end).find(|&at| tokens[at].is("in")) else {
        return mistake(tokens[start].offset, "expected 'each NAME in A, B' or 'each (NAME, NAME) in (A, B), (C, D)'");
    };
    let names = tuple(&tokens[start + 1..separator]);
    if names.iter().any(|name| name.len() != 1 || name[0].kind != TokenKind::Word) {
        return mistake(tokens[start].offset, "expected names between 'each' and 'in'");
    }
    let rest = [&tokens[..start], &tokens[end..]].concat();
    for member in members(&tokens[separator + 1..end], lists) {
        let values = if names.len() == 1 { vec![member] } else { tuple(member) };
        if values.len() != names.len() || member.is_empty() {
            return mistake(
                member.first().unwrap_or(&tokens[start]).offset,
                format!("expected {} values", names.len()),
            );
        }
        let is_name = |token: &&Token| names.iter().any(|name| token.is(&name[0].text));
        check_length(rest.len() + rest.iter().filter(is_name).count() * member.len(), item.span.start)?;
        let mut choices = item.choices.clone();
        choices.extend(names.iter().zip(&values).map(|(name, value)| (spelling(name), spelling(value))));
        expand(
            Item { tokens: substitute(&rest, &names, &values), span: item.span.clone(), choices },
            lists,
            out,
            limit,
        )?;
    }
    Ok(())
}

/// Every member of every item but the lists, in order.
pub(crate) fn items(text: &str) -> Parsed<Vec<Item>> {
    items_except(text, &[])
}

/// Leaves out the items that start with one of these words.
pub(crate) fn items_except(text: &str, keywords: &[&str]) -> Parsed<Vec<Item>> {
    let (mut lists, mut out) = (Lists::default(), Vec::new());
    for tokens in tokens(text)?.chunk_by(|_, next| !next.starts_item) {
        match tokens {
            [keyword, name, equals, rest @ ..] if keyword.is("list") && equals.is("=") => {
                let comma = Token { text: ",".into(), ..equals.clone() };
                let members = members(rest, &lists);
                check_length(members.iter().map(|member| member.len() + 1).sum(), keyword.offset)?;
                lists.insert(name.text.clone(), members.join(&comma));
            }
            [keyword, ..] if keywords.iter().any(|skipped| keyword.is(skipped)) => {}
            _ => {
                let span = tokens[0].offset..tokens[tokens.len() - 1].end;
                let limit = out.len() + MAX_MEMBERS;
                expand(Item { tokens: tokens.to_vec(), span, choices: Vec::new() }, &lists, &mut out, limit)?;
            }
        }
    }
    Ok(out)
}
