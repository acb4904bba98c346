//! Rules that are known to be wrong, right or empty must get that verdict.

use lemmac_prove::rules::{Machine, Prover};
use lemmac_rules::{Source, parse_rules};
use std::time::Duration;

/// Each case is a rule and a part of its verdict. The solver must reach it with and without the trial of values.
fn assert_verdicts(keyword: &str, machine: &Machine, cases: &[(&str, &str)]) {
    let mut prover = Prover::new(machine, Duration::from_secs(10));
    for (text, expected) in cases {
        let source = Source { name: "test.rules".into(), text: format!("{keyword} test\n  {text}\n") };
        let rules = parse_rules(&[source], &machine.table).unwrap_or_else(|error| panic!("{text}: {error}"));
        for tries_values in [true, false] {
            prover.tries_values = tries_values;
            let verdict = prover.prove(&rules).unwrap().to_string();
            assert!(verdict.contains(expected), "{text}: {verdict}");
        }
    }
}

/// An `insertelement` at a variable index, as a bit-field insert.
fn insert(mask: &str, wrapper: &str) -> String {
    format!(
        "insertelement v:<8 x i8>, x, i:i64 =>
           let mask = shl {mask}, (shl i, 3)
           let new = bitcast:i64 (splat:T ({wrapper} x))
           bitcast (or (and new, mask), (and (bitcast:i64 ({wrapper} v)), (not mask)))"
    )
}

const REFUTED: &str = "refuted: with ";

#[test]
fn wrong_readings_of_comments_are_refuted() {
    let cases = [
        ("udiv (shl nuw x, C1), C2 => udiv x, C2 >> C1 if C1 divides C2", REFUTED),
        ("udiv (shl nuw x, C1), C2 => mul x, C2 >> C1 if C2 divides C1", REFUTED),
        ("udiv (shl nuw x, C1), C2 => udiv x, 2^C1 / C2 if C1 < width, C2 divides 2^C1", REFUTED),
        ("lshr (and x, ones(LEN)), C => and (lshr x, C), ones(LEN)", REFUTED),
        ("lshr (add x, C1), C2 => add (lshr x, C2), C1 >> C2", REFUTED),
        (&insert("0xffff", "freeze"), REFUTED),
    ];
    assert_verdicts("rule", &Machine::default(), &cases);
}

#[test]
fn hidden_faults_are_refuted() {
    let cases = [
        ("sdiv (shl nsw x, C1), C2 => sdiv x, signed(C2) / 2^C1 if C1 < width, 2^C1 divides signed(C2)", "poison"),
        (
            "udiv (shl nuw nsw x, C1), C2 => mul nuw nsw x, 2^C1 / C2 if C1 < width, C2 divides 2^C1",
            "refuted: with x = i1 1",
        ),
        (&insert("0xff", ""), "and the result <poison, poison, poison"),
        (&insert("0xff", "freeze"), "proved for each type that it names"),
    ];
    assert_verdicts("rule", &Machine::default(), &cases);
}

#[test]
fn verdicts_say_what_was_shown() {
    let cases = [
        (
            "udiv (shl nuw x, C1), C2 => udiv x, C2 / 2^C1 if C1 < width, 2^C1 divides C2",
            "proved for all widths at once",
        ),
        ("xor (xor x, y), y => x", "proved at widths 1 to 8, 16, 32 and 64"),
        ("or x, x => x if width == 24", "proved at widths 1 to"),
        ("add x, C => x if C < 0", "error: nothing satisfies"),
        ("add x, C => x if C == 0 or C == 0x123456789", REFUTED),
        ("add x, y => x if known_zero(y) >> 1 == ones(width - 1)", REFUTED),
        ("freeze x => x", REFUTED),
        ("freeze x => x if never_poison(x)", "proved"),
        ("zext (trunc nuw x) => zext x", "refuted: it builds an invalid 'zext'"),
        ("neg (select c, minus@(neg x), x) => select c, x, minus", "the result poison"),
        ("fadd x, 0.0 => x", REFUTED),
        ("fadd nsz x, 0.0 => x for half", "proved"),
        ("fadd x, y => fadd nnan y, x", "the result poison"),
        ("fadd x, y => fadd nsz y, x", REFUTED),
        ("fadd x, y => fadd reassoc y, x", "refuted: it sets 'reassoc'"),
        ("fsub reassoc (fadd reassoc x, y), y => x", "proved over the real numbers"),
        ("fdiv reassoc (fmul x, y), y => y", "refuted: its two sides differ over the real numbers"),
        ("fmul reassoc x, y => fdiv (fmul (fmul x, y), y), y", "refuted: its two sides differ"),
        ("fadd reassoc x, y => fadd nnan y, x", "refuted: it sets a flag"),
        ("fsub (fadd reassoc x, y), y => x for half", "unknown"),
        ("fabs (fmul x, x) => fmul x, x for half", REFUTED),
        ("fmul (fadd x, 0.0), -0.0 => x for half", REFUTED),
        ("fabs x => x if only(x, positives) for half", "proved"),
        ("fabs x => x if never(x, negatives) for half", REFUTED),
        ("fcmp P x, y => fcmp mirrored(P) y, x for half", "proved"),
        ("fcmp olt C, D => true if rank(C) < rank(D), never(C, nans), never(D, nans) for half", "proved"),
        ("is.fpclass (fabs x:half), MASK => is.fpclass x, nans if MASK == nans", "proved"),
        ("frem x, 1.0 => x", "unknown: the prover has no meaning for 'frem'"),
    ];
    assert_verdicts("rule", &Machine::default(), &cases);
}

#[test]
fn wrong_selections_are_refuted() {
    let machine = super::aarch64();
    let cases = [
        ("lshr (and a:i32, ones(LEN)), LSB => UBFX.w a, LSB, LEN", REFUTED),
        ("udiv a:i16, b => UDIV.w a, b", REFUTED),
        ("zext:i64 a:i32 => a", REFUTED),
        ("trunc:i1 a => a", REFUTED),
        ("select c, a:i32, b => CSEL.w a, b, (not c)", REFUTED),
        ("load:i32 (add p, C) => LDR.w p, signed(C) + 4", REFUTED),
        ("load:i32 p => LDR.h p, 0", "refuted: its instruction loads i16"),
        ("zextload:i32 i8 p => LDR.sb.w p, 0", REFUTED),
        ("load:i32 atomic p => LDR.w p, 0", "refuted: its instruction loads"),
        ("load:i64 g@(global) => LDR.low.x (ADRP g), g", REFUTED),
        ("store a:i64, p => STR.x p, a, 0", REFUTED),
        ("condbr (icmp eq a:i32, 0) => CBNZ.w a", REFUTED),
        ("and (lshr a:i32, LSB), ones(LEN) => UBFX.w a, LSB, LEN", "proved for each type that it names"),
    ];
    assert_verdicts("select", &machine, &cases);
    let cases =
        [("icmp ult a:i32, b => CMP.w a, b then 11", REFUTED), ("icmp ult a:i32, b => CMP.w a, b then 3", "proved")];
    assert_verdicts("condition", &machine, &cases);
}
