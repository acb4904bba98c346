//! Splits the text into tokens. A token is a kind and a slice of the input, so nothing is allocated.

use lemmac_ir::{Error, Result};
use memchr::{memchr, memchr2, memchr3, memmem, memrchr2};
use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Token {
    End,
    /// A string that never closes.
    Unclosed,
    /// A keyword, a type such as `i32`, or a float in decimal or hexadecimal.
    Word,
    Int,
    String,
    /// `name:`
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name`
    Metadata,
    /// `#0` or `#dbg_value`
    Hash,
    /// `^0`
    Summary,
    /// Any other byte.
    Sign(u8),
}

pub static IS_NAME_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
        byte += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    pub input: &'a [u8],
    pub token: Token,
    /// The token without its sigil, quotes or colon. Escapes are still in it.
    pub text: &'a [u8],
    pub is_quoted: bool,
    pub start: usize,
    pub end: usize,
    pub previous_end: usize,
}

impl<'a> Lexer<'a> {
    /// A lexer at the first token from `offset` on.
    pub fn new(input: &'a [u8], offset: usize) -> Self {
        let mut lexer =
            Self { input, token: Token::End, text: &[], is_quoted: false, start: 0, end: offset, previous_end: 0 };
        lexer.advance();
        lexer
    }

    #[inline]
    fn byte(&self, offset: usize) -> u8 {
        self.input.get(offset).copied().unwrap_or(0)
    }

    fn line_end(&self, offset: usize) -> usize {
        memchr2(b'\n', b'\r', &self.input[offset..]).map_or(self.input.len(), |distance| offset + distance)
    }

    /// Most tokens follow the last one directly, or after one space.
    #[inline(always)]
    fn skip_blanks(&self, offset: usize) -> usize {
        let offset = offset + usize::from(self.byte(offset) == b' ');
        if matches!(self.byte(offset), 0..=b' ' | b';' | b'/') { self.skip_blanks_and_comments(offset) } else { offset }
    }

    fn skip_blanks_and_comments(&self, mut offset: usize) -> usize {
        loop {
            match self.byte(offset) {
                b' ' | b'\n' | b'\t' | b'\r' => offset += 1,
                b';' => offset = self.line_end(offset),
                b'/' if self.byte(offset + 1) == b'*' => match memmem::find(&self.input[offset + 2..], b"*/") {
                    Some(distance) => offset += distance + 4,
                    None => return offset,
                },
                _ => return offset,
            }
        }
    }

    #[inline]
    fn name_end(&self, start: usize) -> usize {
        let rest = self.input.get(start..).unwrap_or_default();
        start + rest.iter().position(|&byte| !IS_NAME_BYTE[usize::from(byte)]).unwrap_or(rest.len())
    }

    /// The first byte of the token after this one.
    #[inline]
    pub fn next_byte(&self) -> u8 {
        self.byte(self.skip_blanks(self.end))
    }

    pub fn advance(&mut self) {
        self.previous_end = self.end;
        let start = self.skip_blanks(self.end);
        (self.start, self.is_quoted) = (start, false);
        match self.input.get(start) {
            None => self.set(Token::End, start, start),
            Some(b'%') => self.after_sigil(Token::Local),
            Some(b'@') => self.after_sigil(Token::Global),
            Some(b'#') => self.after_sigil(Token::Hash),
            Some(b'^') => self.after_sigil(Token::Summary),
            Some(b'$') if self.byte(self.name_end(start)) != b':' => self.after_sigil(Token::Comdat),
            Some(b'!') => {
                let mut end = self.name_end(start + 1);
                while self.byte(end) == b'\\' {
                    end = self.name_end(end + 1);
                }
                self.set(if end == start + 1 { Token::Sign(b'!') } else { Token::Metadata }, start + 1, end);
            }
            Some(b'"') => {
                self.quoted(Token::String, start + 1);
                self.take_colon();
            }
            Some(&first) if IS_NAME_BYTE[usize::from(first)] || first == b'+' => self.word_or_number(first),
            Some(&sign) => self.set(Token::Sign(sign), start, start + 1),
        }
    }

    #[inline]
    fn set(&mut self, token: Token, from: usize, end: usize) {
        (self.token, self.text, self.end) = (token, &self.input[from..end], end);
    }

    #[inline]
    fn take_colon(&mut self) {
        if self.byte(self.end) == b':' {
            (self.token, self.end) = (Token::Label, self.end + 1);
        }
    }

    #[inline]
    fn word_or_number(&mut self, first: u8) {
        let mut end = self.name_end(self.start + 1);
        let mut token = Token::Word;
        if first <= b'9' {
            let from = self.start + usize::from(first == b'-');
            let digits = self.input[from..end].iter().take_while(|byte| byte.is_ascii_digit()).count();
            match self.input[from + digits..end] {
                [] if digits > 0 => token = Token::Int,
                // As in `<2x i8>`.
                [b'x'] if digits > 0 && self.byte(end) != b':' => (token, end) = (Token::Int, end - 1),
                [.., b'e' | b'E'] if self.byte(end) == b'+' => end = self.name_end(end + 1),
                _ => {}
            }
        }
        self.set(token, self.start, end);
        self.take_colon();
    }

    #[inline(always)]
    fn after_sigil(&mut self, token: Token) {
        let from = self.start + 1;
        match self.name_end(from) {
            end if end > from => self.set(token, from, end),
            _ if self.byte(from) == b'"' => self.quoted(token, from + 1),
            _ => self.set(Token::Sign(self.input[self.start]), self.start, from),
        }
    }

    fn quoted(&mut self, token: Token, from: usize) {
        let Some(length) = memchr(b'"', &self.input[from..]) else {
            return self.set(Token::Unclosed, from, self.input.len());
        };
        self.set(token, from, from + length);
        (self.is_quoted, self.end) = (true, self.end + 1);
    }

    /// From an opening bracket, moves past the one that closes it, or to the end of the input. It looks only at
    /// brackets of that kind and at quotes, which makes it many times faster than reading the tokens.
    pub fn skip_brackets(&mut self, open: u8, close: u8) {
        let (mut depth, mut offset) = (1usize, self.end);
        while depth > 0 {
            let rest = &self.input[offset..];
            let Some(distance) = memchr3(open, close, b'"', rest) else {
                offset = self.input.len();
                break;
            };
            if memchr(b'/', &rest[..distance]).is_some() {
                return self.skip_tokens(offset, depth, open, close);
            }
            let line_start = memrchr2(b'\n', b'\r', &rest[..distance]).unwrap_or(0);
            offset += distance + 1;
            match rest[distance] {
                _ if memchr(b';', &rest[line_start..distance]).is_some() => offset = self.line_end(offset),
                b'"' => offset = memchr(b'"', &self.input[offset..]).map_or(self.input.len(), |at| offset + at + 1),
                bracket if bracket == open => depth += 1,
                _ => depth -= 1,
            }
        }
        self.end = offset;
        self.advance();
    }

    /// The slow way to leave `depth` brackets, for text that may have block comments.
    fn skip_tokens(&mut self, offset: usize, mut depth: usize, open: u8, close: u8) {
        *self = Self::new(self.input, offset);
        while depth > 0 && self.token != Token::End {
            depth = depth + usize::from(self.is(open)) - usize::from(self.is(close));
            self.advance();
        }
    }

    /// The token if it is a word, or else nothing.
    #[inline]
    pub fn word(&self) -> &'a [u8] {
        if self.token == Token::Word { self.text } else { &[] }
    }

    /// The token if it is a word, or else nothing.
    pub fn word_str(&self) -> &'a str {
        std::str::from_utf8(self.word()).unwrap_or("")
    }

    /// The token as the input has it.
    pub fn spelling(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(&self.input[self.start..self.end.min(self.start + 80)])
    }

    /// The token's text with `\\` and `\XX` replaced.
    pub fn unescaped(&self) -> Cow<'a, [u8]> {
        if memchr(b'\\', self.text).is_none() {
            return Cow::Borrowed(self.text);
        }
        let (mut bytes, mut rest) = (Vec::with_capacity(self.text.len()), self.text);
        let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
        loop {
            let (byte, length) = match *rest {
                [] => return Cow::Owned(bytes),
                [b'\\', b'\\', ..] => (b'\\', 2),
                [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                    (digit(high) << 4 | digit(low), 3)
                }
                [byte, ..] => (byte, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
    }

    #[inline]
    pub fn is(&self, sign: u8) -> bool {
        self.token == Token::Sign(sign)
    }

    #[inline]
    pub fn eat(&mut self, sign: u8) -> bool {
        self.advance_if(self.is(sign))
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.word() == word.as_bytes())
    }

    /// Takes a word that `lookup` knows.
    #[inline]
    pub fn eat_named<T>(&mut self, lookup: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let found = (self.token == Token::Word).then(|| lookup(self.word_str())).flatten();
        self.advance_if(found.is_some());
        found
    }

    #[inline]
    pub fn advance_if(&mut self, condition: bool) -> bool {
        if condition {
            self.advance();
        }
        condition
    }

    #[inline]
    pub fn expect(&mut self, sign: u8) -> Result<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(format_args!("'{}'", char::from(sign)))) }
    }

    #[inline]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(format_args!("'{word}'"))) }
    }

    pub fn expect_named<T>(&mut self, what: &str, lookup: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.eat_named(lookup).ok_or_else(|| self.expected(what))
    }

    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.token != Token::String {
            return Err(self.expected("a string"));
        }
        let bytes = self.unescaped();
        self.advance();
        Ok(bytes)
    }

    #[inline]
    pub fn unsigned<T: TryFrom<u64>>(&mut self) -> Result<T> {
        if self.token != Token::Int {
            return Err(self.expected("a number"));
        }
        let number = decimal(self.text).and_then(|number| T::try_from(number).ok());
        let number = number.ok_or_else(|| self.error(format!("the number {} is out of range", self.spelling())))?;
        self.advance();
        Ok(number)
    }

    /// Steps through a list after its opening bracket: whether another item follows, with `count` items read.
    #[inline]
    pub fn has_item(&mut self, count: usize, close: u8) -> Result<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        if count == 0 || self.eat(b',') {
            return Ok(true);
        }
        Err(self.expected(format_args!("',' or '{}'", char::from(close))))
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::at(self.start as u32, message)
    }

    #[cold]
    pub fn expected(&self, what: impl std::fmt::Display) -> Error {
        match self.token {
            Token::End => Error::at(self.previous_end as u32, format!("expected {what}, but the input ends")),
            Token::Unclosed => self.error("the string has no closing quote"),
            Token::Sign(byte) if !byte.is_ascii_graphic() => {
                self.error(format!("expected {what}, found the byte 0x{byte:02x}"))
            }
            _ => self.error(format!("expected {what}, found '{}'", self.spelling().escape_debug())),
        }
    }
}

/// The value of decimal digits, if that is all there is and it fits.
#[inline]
pub fn decimal(digits: &[u8]) -> Option<u64> {
    if digits.is_empty() {
        return None;
    }
    digits.iter().try_fold(0u64, |number, &byte| {
        let digit = byte.wrapping_sub(b'0');
        if digit > 9 { None } else { number.checked_mul(10)?.checked_add(digit.into()) }
    })
}
