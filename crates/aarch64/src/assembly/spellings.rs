//! The other ways to write an instruction: aliases, named constants, and offsets and shifts that are left out.

use super::matching::condition_code;
use crate::text::CONDITIONS;

/// A mnemonic and what it stands for. `%N` is an operand and `%*` all but the first. `%z` is the zero register and `%b`
/// the width, in the size of the first operand; `%s` is the second operand in that size, and `%!` the last inverted.
const ALIASES: &[(&str, usize, &str)] = &[
    ("mov", 2, "constant %0,%1"),
    ("mov", 2, "add %0,%1,0"),
    ("mov", 2, "umov %0,%1"),
    ("ins", 2, "mov %0,%1"),
    ("not", 2, "mvn %0,%1"),
    ("add", 3, "sub %0,%1,-(%2)"),
    ("sub", 3, "add %0,%1,-(%2)"),
    ("adds", 3, "subs %0,%1,-(%2)"),
    ("subs", 3, "adds %0,%1,-(%2)"),
    ("cmp", 2, "cmn %0,-(%1)"),
    ("cmn", 2, "cmp %0,-(%1)"),
    ("cmn", 3, "adds %z,%0,%*"),
    ("tst", 3, "ands %z,%0,%*"),
    ("bic", 3, "and %0,%1,~(%2)"),
    ("neg", 2, "sub %0,%z,%*"),
    ("neg", 3, "sub %0,%z,%*"),
    ("negs", 2, "subs %0,%z,%*"),
    ("ngc", 2, "sbc %0,%z,%*"),
    ("ngcs", 2, "sbcs %0,%z,%*"),
    ("mvn", 2, "orn %0,%z,%*"),
    ("mvn", 3, "orn %0,%z,%*"),
    ("lsl", 3, "ubfiz %0,%1,%2,%b-(%2)"),
    ("lsr", 3, "ubfx %0,%1,%2,%b-(%2)"),
    ("asr", 3, "sbfx %0,%1,%2,%b-(%2)"),
    ("ror", 3, "extr %0,%1,%1,%2"),
    ("bfc", 3, "bfi %0,%z,%*"),
    ("sxtb", 2, "sbfx %0,%s,0,8"),
    ("sxth", 2, "sbfx %0,%s,0,16"),
    ("sxtw", 2, "sbfx %0,%s,0,32"),
    ("uxtb", 2, "ubfx %0,%s,0,8"),
    ("uxth", 2, "ubfx %0,%s,0,16"),
    ("uxtw", 2, "ubfx %0,%s,0,32"),
    ("rev64", 2, "rev %0,%1"),
    ("mul", 3, "madd %0,%*,%z"),
    ("mneg", 3, "msub %0,%*,%z"),
    ("smull", 3, "smaddl %0,%*,%z"),
    ("umull", 3, "umaddl %0,%*,%z"),
    ("smnegl", 3, "smsubl %0,%*,%z"),
    ("umnegl", 3, "umsubl %0,%*,%z"),
    ("cset", 2, "csinc %0,%z,%z,%!"),
    ("csetm", 2, "csinv %0,%z,%z,%!"),
    ("cinc", 3, "csinc %0,%1,%1,%!"),
    ("cinv", 3, "csinv %0,%1,%1,%!"),
    ("cneg", 3, "csneg %0,%1,%1,%!"),
    ("uxtl", 2, "ushll %0,%1,0"),
    ("uxtl2", 2, "ushll2 %0,%1,0"),
    ("sxtl", 2, "sshll %0,%1,0"),
    ("sxtl2", 2, "sshll2 %0,%1,0"),
    ("nop", 0, "hint 0"),
    ("yield", 0, "hint 1"),
    ("wfe", 0, "hint 2"),
    ("wfi", 0, "hint 3"),
    ("sev", 0, "hint 4"),
    ("sevl", 0, "hint 5"),
    ("xpaclri", 0, "hint 7"),
    ("csdb", 0, "hint 20"),
    ("isb", 0, "isb 15"),
    ("clrex", 0, "clrex 15"),
    (".word", 1, ".inst %0"),
    (".long", 1, ".inst %0"),
];

/// By their numbers.
const BARRIERS: [&str; 16] =
    ["", "oshld", "oshst", "osh", "", "nshld", "nshst", "nsh", "", "ishld", "ishst", "ish", "", "ld", "st", "sy"];

/// Those that Linux lets a program use. Any other can be written by its number, as `s3_3_c14_c0_2`.
const SYSTEM_REGISTERS: &[(&str, [i64; 5])] = &[
    ("midr_el1", [3, 0, 0, 0, 0]),
    ("mpidr_el1", [3, 0, 0, 0, 5]),
    ("revidr_el1", [3, 0, 0, 0, 6]),
    ("id_aa64pfr0_el1", [3, 0, 0, 4, 0]),
    ("id_aa64pfr1_el1", [3, 0, 0, 4, 1]),
    ("id_aa64zfr0_el1", [3, 0, 0, 4, 4]),
    ("id_aa64dfr0_el1", [3, 0, 0, 5, 0]),
    ("id_aa64isar0_el1", [3, 0, 0, 6, 0]),
    ("id_aa64isar1_el1", [3, 0, 0, 6, 1]),
    ("id_aa64isar2_el1", [3, 0, 0, 6, 2]),
    ("id_aa64mmfr0_el1", [3, 0, 0, 7, 0]),
    ("id_aa64mmfr1_el1", [3, 0, 0, 7, 1]),
    ("id_aa64mmfr2_el1", [3, 0, 0, 7, 2]),
    ("ctr_el0", [3, 3, 0, 0, 1]),
    ("dczid_el0", [3, 3, 0, 0, 7]),
    ("rndr", [3, 3, 2, 4, 0]),
    ("rndrrs", [3, 3, 2, 4, 1]),
    ("nzcv", [3, 3, 4, 2, 0]),
    ("dit", [3, 3, 4, 2, 5]),
    ("fpcr", [3, 3, 4, 4, 0]),
    ("fpsr", [3, 3, 4, 4, 1]),
    ("pmccntr_el0", [3, 3, 9, 13, 0]),
    ("pmuserenr_el0", [3, 3, 9, 14, 0]),
    ("tpidr_el0", [3, 3, 13, 0, 2]),
    ("tpidrro_el0", [3, 3, 13, 0, 3]),
    ("cntfrq_el0", [3, 3, 14, 0, 0]),
    ("cntpct_el0", [3, 3, 14, 0, 1]),
    ("cntvct_el0", [3, 3, 14, 0, 2]),
];

/// The 15 bits that name a system register, from its name or its five numbers.
pub fn system_register(name: &str) -> Option<i64> {
    let numbers = || {
        let fields = name.split(['_', ':']).map(|field| field.trim_start_matches(['s', 'c']).parse().ok());
        fields.collect::<Option<Vec<i64>>>()?.try_into().ok()
    };
    let [space, rest @ ..] =
        SYSTEM_REGISTERS.iter().find(|known| known.0 == name).map(|known| known.1).or_else(numbers)?;
    let start = (2..=3).contains(&space).then(|| space - 2)?;
    let mut fields = rest.into_iter().zip([3, 4, 4, 3]);
    fields.try_fold(start, |bits, (field, width)| (0..1 << width).contains(&field).then_some(bits << width | field))
}

fn prefetch_hint(name: &str) -> Option<usize> {
    let find = |part: Option<&str>, names: &[&str]| names.iter().position(|known| Some(*known) == part);
    let (kind, level) = (find(name.get(..3), &["pld", "pli", "pst"])?, find(name.get(3..5), &["l1", "l2", "l3"])?);
    Some(kind << 3 | level << 1 | find(name.get(5..), &["keep", "strm"])?)
}

/// The lines to look for in the table, the likeliest first. `operands` has no spaces.
pub fn of(mnemonic: &str, operands: &str) -> Vec<String> {
    let line = |mnemonic: &str, operands: &str| format!("{mnemonic} {operands}").trim_end().to_owned();
    let list: Vec<&str> = operands.split_terminator(',').collect();
    let mut lines = vec![line(mnemonic, operands)];
    let aliases = ALIASES.iter().filter(|alias| (alias.0, alias.1) == (mnemonic, list.len()));
    lines.extend(aliases.filter_map(|alias| expand(alias.2, &list)));

    let (first, others) = operands.split_at(operands.find(',').unwrap_or(operands.len()));
    let named = match mnemonic {
        "dmb" | "dsb" | "isb" => BARRIERS.iter().position(|&name| name == first && !name.is_empty()),
        "prfm" | "prfum" => prefetch_hint(first),
        _ => None,
    };
    lines.extend(named.map(|number| line(mnemonic, &format!("{number}{others}"))));
    if let Some(condition) = mnemonic.strip_prefix('b').filter(|rest| condition_code(rest).is_some()) {
        lines.push(line(&format!("b.{condition}"), operands));
    }
    // The table has one row for scaled and unscaled offsets.
    if let Some((kind @ ("ld" | "st"), size)) = mnemonic.split_once("ur") {
        lines.push(line(&format!("{kind}r{size}"), operands));
    }
    // An LSE update whose old value is not wanted.
    if let Some(update) = mnemonic.strip_prefix("st").filter(|update| update.len() >= 3)
        && let Some(size) = first.get(..1)
    {
        lines.push(format!("ld{update} {first},{size}zr{others}"));
    }
    if let [head @ .., number, "lsl12"] = &list[..] {
        lines.push(line(mnemonic, &format!("{},({number})<<12", head.join(","))));
    }

    for index in 0..lines.len() {
        let plain = lines[index].clone();
        match plain.strip_suffix(']') {
            Some(inside) => lines.extend([",0", ",lsl0"].map(|rest| format!("{inside}{rest}]"))),
            None => lines.push(format!("{plain},lsl0")),
        }
        let (inside, end) = plain.strip_suffix(']').map_or((&*plain, ""), |inside| (inside, "]"));
        if ["xtb", "xth", "xtw"].iter().any(|extension| inside.ends_with(extension)) {
            lines.push(format!("{inside}0{end}"));
        }
    }
    lines
}

fn expand(pattern: &str, operands: &[&str]) -> Option<String> {
    let size = operands.first().and_then(|first| first.get(..1)).unwrap_or_default();
    let mut pieces = pattern.split('%');
    let mut line = pieces.next()?.to_owned();
    for piece in pieces {
        let (code, rest) = piece.split_at(1);
        line += &match code {
            "*" => operands[1..].join(","),
            "z" => format!("{size}zr"),
            "b" => (if size == "w" { "32" } else { "64" }).into(),
            "s" => format!("{size}{}", operands[1].strip_prefix(['w', 'x'])?),
            "!" => CONDITIONS[condition_code(operands.last()?)? ^ 1].into(),
            digit => operands[digit.parse::<usize>().ok()?].into(),
        };
        line += rest;
    }
    Some(line)
}
