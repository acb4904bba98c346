//! Integer expressions, with the GNU assembler's precedence.

const MAX_DEPTH: u32 = 64;

type Operator = (&'static str, fn(i64, i64) -> Option<i64>);

/// From the loosest to the tightest.
const LEVELS: [&[Operator]; 3] = [
    &[("+", |left, right| Some(left.wrapping_add(right))), ("-", |left, right| Some(left.wrapping_sub(right)))],
    &[
        ("|", |left, right| Some(left | right)),
        ("&", |left, right| Some(left & right)),
        ("^", |left, right| Some(left ^ right)),
    ],
    &[
        ("*", |left, right| Some(left.wrapping_mul(right))),
        ("/", i64::checked_div),
        ("%", i64::checked_rem),
        ("<<", |left, right| left.checked_shl(right.try_into().ok()?)),
        (">>", |left, right| Some((left as u64).checked_shr(right.try_into().ok()?)? as i64)),
    ],
];

/// Takes an expression off the start of a text that has no spaces.
pub fn take(text: &mut &str) -> Option<i64> {
    binary(text, 0, 0)
}

fn eat(text: &mut &str, sign: &str) -> bool {
    text.strip_prefix(sign).map(|rest| *text = rest).is_some()
}

fn binary(text: &mut &str, level: usize, depth: u32) -> Option<i64> {
    let Some(operators) = LEVELS.get(level) else { return unary(text, depth) };
    let mut value = binary(text, level + 1, depth)?;
    while let Some((_, apply)) = operators.iter().find(|(sign, _)| eat(text, sign)) {
        value = apply(value, binary(text, level + 1, depth)?)?;
    }
    Some(value)
}

fn unary(text: &mut &str, depth: u32) -> Option<i64> {
    if depth > MAX_DEPTH {
        None
    } else if eat(text, "-") {
        unary(text, depth + 1).map(i64::wrapping_neg)
    } else if eat(text, "~") {
        unary(text, depth + 1).map(|value| !value)
    } else if eat(text, "+") {
        unary(text, depth + 1)
    } else if eat(text, "(") {
        binary(text, 0, depth + 1).filter(|_| eat(text, ")"))
    } else {
        number(text)
    }
}

fn number(text: &mut &str) -> Option<i64> {
    let radix = match () {
        () if eat(text, "0x") => 16,
        () if eat(text, "0b") => 2,
        () if text.starts_with('0') => 8,
        () => 10,
    };
    let (digits, rest) = text.split_at(text.chars().take_while(|digit| digit.is_digit(radix)).count());
    *text = rest;
    u64::from_str_radix(digits, radix).ok().map(|bits| bits as i64)
}
