//! Scripts for `lemmac check`, `--rules` and `-stats`, in the form of those in `command_line.rs`.

pub const PROGRAM: &str = "\
define i32 @sum(i32 %x, i32 %y) {
  %either = or i32 %x, %y
  %both = and i32 %x, %y
  %sum = xor i32 %either, %both
  %product = mul i32 %sum, %y
  %test = icmp eq i32 %product, %x
  %result = select i1 %test, i32 %sum, i32 7
  ret i32 %result
}
";

pub const SCRIPTS: &[(&str, &str, &str)] = &[
    (
        "check_compares_two_files",
        r"lemmac opt -O2 -S in.ll | lemmac check in.ll -; echo $?
          echo 'define i8 @f(i8 noundef range(i8 -128, -127) %0) { ret i8 0 }' > a.ll
          echo 'define i8 @f(i8 %x) { ret i8 %x }' | llvm-as-22 -o b.bc; lemmac check a.ll b.bc; echo $?
          lemmac check in.ll; echo $?; lemmac check in.ll a.ll; lemmac check in.ll in.ll -func nope
          sed s/i8/i9/g a.ll | lemmac check a.ll -; echo junk | lemmac check - 2>&1 | head -c 19
          lemmac check missing.ll 2>/dev/null; echo $?",
        "@sum: proved: the target refines the source\n0\n\
         @f: refuted: the target gives a result that the source does not allow\n  %0 = i8 -128\n  source: i8 0\n  \
         target: i8 -128\n  Evaluation confirms this.\n1\n\
         in.ll: error: expected @src and @tgt, or a second file\n2\n\
         in.ll: error: it defines no function that a.ll defines too\n\
         in.ll: error: 'nope' is not a function with a target to compare\n\
         a.ll: error: @f and its target have different types\n<stdin>:1:1: error:2\n",
    ),
    (
        "check_keeps_attributes_in_bitcode",
        r"echo 'define i8 @src(i8 %x) { %n = call i8 @llvm.ctpop.i8(i8 %x)  ret i8 %n }
                define i8 @tgt(i8 %x) { %n = call range(i8 1, 9) i8 @llvm.ctpop.i8(i8 %x)  ret i8 %n }' > a.ll
          llvm-as-22 a.ll; lemmac check a.bc | grep target:",
        "  target: i8 poison\n",
    ),
    (
        "a_users_rewrite_comes_first",
        r"printf 'rule mine\n  mul a, b  =>  neg (mul (not a), b)\n' > wrong.rules
          printf 'rule mine\n  select (icmp eq a, b), c, C  =>  select (icmp ne a, b), C, c\n' > a.rules
          lemmac opt --rules wrong.rules -O2 -S in.ll -o out 2>&1 | cut -d : -f 1-5; ls out
          lemmac opt --rules a.rules -passes=instcombine -stats -S in.ll -o out.ll 2>&1 | grep mine | sed 's/^ *[0-9]* *//'
          lemmac check in.ll out.ll; lemmac prove a.rules > /dev/null
          for command in llc compile; do lemmac $command -rules=a.rules -stats in.ll 2>&1 | grep -o -m 1 'warning\|mine ('; done",
        "wrong.rules:1:1: error: 'mine' is refuted\nls: cannot access 'out': No such file or directory\n\
         a.rules:1:1: warning: 'mine' has no proof; run 'lemmac prove a.rules'\noptimizer  mine (a.rules)\n\
         @sum: proved: the target refines the source\nmine (\nmine (\n",
    ),
    (
        "a_users_lowering_and_selection",
        r"printf 'lower l for i32\n  or a, b  =>  sub (add a, b), (and a, b)\n' > a.rules
          printf 'select s for i32\n  xor a, b  =>  EON.w a, (ORN.w 0:i32, b)\n' > b.rules
          printf 'condition c for i32\n  icmp eq a, b  =>  CMN.w a, (SUB.w 0:i32, b) then 0\n' >> b.rules
          lemmac llc -O0 --rules a.rules --rules b.rules in.ll 2>&1 | grep -c warning
          grep -ow 'orr\|eor\|cmp\|add\|eon\|cmn' in.s
          sed 's/EON/EOR/' b.rules > c.rules; sed 's/then 0/then 1/' b.rules > d.rules
          for file in c d; do LEMMAC_Z3=none lemmac llc --rules $file.rules in.ll 2>&1 | grep error | cut -d : -f 1-5; done",
        "3\nadd\neon\ncmn\nc.rules:1:1: error: 's' is refuted\nd.rules:3:1: error: 'c' is refuted\n",
    ),
    (
        "a_users_rules_cannot_hang_or_mix_registers",
        r"printf 'rule r\n  mul a, b  =>  mul b, a\nlower l for i32\n  mul a, b  =>  mul b, a\n' > a.rules
          for level in 0 2; do lemmac compile -O$level -verify-each --rules a.rules in.ll 2>/dev/null; echo $?; done
          printf 'select s for i32\n  xor a, b  =>  EOR.vd a, b\n' > b.rules
          lemmac llc --rules b.rules in.ll 2>&1 | grep -c 'error: .* s (b.rules)'
          lemmac llc --rules b.rules -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 in.ll 2>&1 | grep -c 'only for AArch64'
          printf 'select s for i64\n  add a, 0  =>  ALLOCATE a, 0\n' > c.rules; lemmac llc --rules c.rules in.ll
          printf 'rule r\n  add a  =>  a\n' > d.rules; lemmac llc --rules d.rules in.ll; echo $?",
        "0\n0\n1\n1\nc.rules:1:1: error: 's' cannot be checked: the row ALLOCATE has no meaning\n\
         d.rules:2:3: error: 'add' takes 2 operands\n  add a  =>  a\n  ^\n1\n",
    ),
    (
        "a_users_keep_stops_a_rule",
        r"printf 'rule r\n  mul a, b  =>  add (mul a, (add b, -1)), a\n  when one_use(b) == 0\n' > a.rules
          printf 'keep k against r\n  mul (xor a, b), c\n' > b.rules; printf 'keep k against none\n  mul a, b\n' > c.rules
          fired() { lemmac opt -passes=instcombine -stats -disable-output in.ll $* 2>&1 | grep -c ' r (a'; }
          fired -rules a.rules; fired -rules a.rules -rules b.rules; lemmac opt -rules c.rules in.ll",
        "1\n0\nc.rules:1:1: error: there is no rule 'none' to veto\n",
    ),
    (
        "statistics_name_a_budget_that_was_reached",
        r"printf 'rule up\n  or a, b  =>  xor (xor a, b), (and a, b)\nrule down\n  xor (xor a, b), (and a, b)  =>  or a, b\n' > a.rules
          lemmac opt -passes=instcombine -stats -disable-output -rules a.rules in.ll 2>&1 | grep -o 'the budget.*'
          lemmac compile -stats in.ll 2>&1 | grep -c budget",
        "the budget was reached for rewrites of one instruction\n0\n",
    ),
    (
        "a_rule_fires_only_at_types_that_its_result_can_have",
        r"printf 'rule r\n  icmp eq x, y  =>  icmp eq (ctpop (xor x, y)), 0\n' > a.rules
          for type in ptr i8; do
            echo 'define i1 @f(T %x, T %y) { %c = icmp eq T %x, %y ret i1 %c }' | sed s/T/$type/g |
              lemmac opt -passes=instcombine -verify-each -stats -disable-output -rules a.rules 2>&1 | grep -c ' r (a'
          done",
        "0\n1\n",
    ),
    (
        "shell_completions",
        r#"bash -c 'eval "$(lemmac completions bash)"; COMP_WORDS=(lemmac opt --pas); COMP_CWORD=2
             _lemmac lemmac --pas opt; echo $COMPREPLY'; lemmac completions zsh | head -n 1"#,
        "--passes\n#compdef lemmac\n",
    ),
    (
        "statistics",
        r"printf 'define i64 @f(i64 %%x, i64 %%y) {\nfence seq_cst\n%%p = add i64 %%x, %%y\nret i64 %%p }' > a.ll
          printf 'select s for i64\n  add a, b  =>  ADD.lsl.x a, b, 0\n' > a.rules; lemmac llc -stats -rules a.rules a.ll 2>&1 | tail -n 1
          lemmac prove a.rules > /dev/null; lemmac llc -stats -rules a.rules a.ll
          lemmac compile -stats in.ll -o a 2>/dev/null; lemmac compile in.ll -o b; cmp a b",
        "        0  from proved rules (0.0%)\n    fired  phase      rule\n        1  selection  s (a.rules)\n\n        \
         2  instructions selected, not counting calls, copies and frames\n        1  from rules (50.0%)\n        \
         1  from proved rules (50.0%)\n",
    ),
];
