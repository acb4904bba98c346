//! What rule files accept, and what is said about those that are wrong.

use lemmac_rules::{Rule, RuleError, RuleKind, Source, Table, check_vetoes, compile, parse_rules};

fn parse(text: &str) -> Result<Vec<Rule>, RuleError> {
    parse_rules(&[Source { name: "a.rules".into(), text: text.into() }], &Table::default())
}

const FAMILIES: &str = "\
list logic = and, or, xor
define amount(C) = C % 8

rule shift_through_logic for i8..i64
  each OP in logic, add
  shl (OP once x, C1), C2  =>
    let moved = shl x, C2
    OP moved, C1 << amount(C2)
  if C2 < 8

rule compare_of_extensions
  icmp P (zext x:U), (zext y:U)  =>  icmp P x, y
  if not is_signed(P)
";

#[test]
fn families_expand_to_their_members() {
    let rules = parse(FAMILIES).unwrap();
    let choices: Vec<_> = rules.iter().flat_map(|rule| &rule.choices).map(|choice| &*choice.1).collect();
    assert_eq!((rules.len(), choices), (5, vec!["and", "or", "xor", "add"]));
}

#[test]
fn files_as_editors_save_them_compile_alike() {
    let table = |text: &str| format!("{:?}", compile(&parse(text).unwrap(), &[RuleKind::Combine]));
    let saved = format!("\u{feff}{}", FAMILIES.trim_end().replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!(table(&saved), table(FAMILIES));
}

#[test]
fn mistakes_have_a_place_and_a_cause() {
    for (text, wanted) in [
        ("rule a\n  add x, y => sub x, z", "2:22: 'z' is not defined"),
        ("rule a\n  add x => x", "2:3: 'add' takes 2 operands"),
        ("rule a\n  add x, y", "2:11: expected '=>', found the end of the item"),
        ("rule a\n  add x, y => fadd x, y", "2:15: this would have to be both an integer and a float"),
        ("rule a\n  add x, y => x\n  if y == 0", "3:6: this value is not a constant"),
        ("rule a\n  add x, y => x\n  if one_use(y)", "3:6: 'one_use' and 'is_constant' belong in a 'when' clause"),
        ("rule a\n  add x, y => add nuw? y, x", "2:15: no operation of the pattern marks this flag"),
        ("rule a\n  add x, 0 => trunc (zext x)", "1:1: a type in the result does not follow from the pattern"),
        ("rule a\n  add x, 0 => t\n  let t = add t, 1", "3:15: this definition uses itself"),
        ("rule a\n  add x, 0 => x\nrule a\n  or x, 0 => x", "3:1: there is already a rule named 'a'"),
        ("each OP in add, sub\nrule a\n  OP x, 0 => x", "1:1: an 'each' line belongs inside an item"),
        (&format!("list A = 1\n{}", "list A = A, A\n".repeat(40)), "15:1: this item expands to more than"),
        (&format!("rule a\n{}  add x, 0 => x", "  each A in 1\n".repeat(70)), "1:1: a family has at most 64 names"),
        ("select a\n  add x, y => ADD.w x, y", "2:15: the instruction table has no row 'ADD.w'"),
    ] {
        let message = parse(text).unwrap_err().to_string();
        assert!(message.starts_with(&format!("a.rules:{wanted}")), "{text:?} gave {message}");
    }
}

#[test]
fn a_veto_must_overlap_its_rule() {
    let vetoed = parse(FAMILIES).unwrap();
    let check = |text| check_vetoes(&parse(text).unwrap(), &vetoed).map_err(|error| error.message);
    assert_eq!(check("keep a against shift_through_logic\n  shl (and (lshr x, C), ones(LEN)), C2"), Ok(()));
    assert!(
        check("keep a against shift_through_logic\n  and (lshr x, C), ones(LEN)")
            .unwrap_err()
            .contains("never matches")
    );
    assert!(check("keep a against nothing\n  shl x, C").unwrap_err().contains("no rule 'nothing'"));
}

#[test]
fn ranges_that_overlap_do_not_multiply() {
    let rule = |types: &str| format!("rule a for {types}\n  add x, y => {}x{}", "(or ".repeat(8), ", x)".repeat(8));
    let types = |text: String| format!("{:?}", parse(&text).unwrap()[0].types);
    assert_eq!(types(rule("i3..i64, i64, i8..i16")), types(rule("i3..i64")));
}

#[test]
fn nested_calls_are_bounded() {
    let text =
        format!("define f(X) = X + X\nrule a\n  add x, C => x\n  if {}C{} == 0", "f(".repeat(30), ")".repeat(30));
    assert!(parse(&text).unwrap_err().to_string().contains("this expression expands too far"));
}
