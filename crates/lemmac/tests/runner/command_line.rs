//! Tests of the command itself: its options, its files, its threads and its exit status.

use crate::tools::{LEMMAC, in_scratch, same_text, tool};
use crate::{Outcome, toolchains, user_commands};
use libtest_mimic::Trial;
use std::fmt::Write;
use std::fs;
use std::path::Path;

const PROGRAM: &str = "\
define i32 @first(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %y = load i32, ptr %slot
  ret i32 %y
}

define i32 @second() {
  ret i32 2
}
";

/// A name, a script, and all that it prints. Each script starts beside `in.ll`, with `lemmac` on its path.
const SCRIPTS: &[(&str, &str, &str)] = &[
    (
        "spellings",
        "lemmac llc -O1 -j1 -filetype=obj -mtriple=aarch64-linux-gnu -mcpu=generic -mattr=-sve,+crc in.ll -o a
         lemmac llc --O3 --O1 -j 1 --filetype obj --mtriple arm64-linux -mcpu cortex-a72 -mattr -sve -o=b in.ll
         lemmac llc -O=1 --jobs=2 -filetype obj -relocation-model static --o c -- in.ll
         lemmac llc -O1 -relocation-model=pic --filetype=obj - -o - < in.ll > d
         cmp a b; cmp a c; cmp a d; head -c 4 a | tail -c 3",
        "ELF",
    ),
    (
        "default_names",
        "mkdir sub; mv in.ll sub; cp sub/in.ll plain.o
         lemmac compile sub/in.ll; lemmac compile -filetype=asm sub/in.ll; lemmac compile plain.o
         lemmac llc sub/in.ll; lemmac llc -filetype=obj sub/in.ll
         find . -type f | sort; lemmac llc - < sub/in.ll | grep -c '^first:'",
        "./in.o\n./in.s\n./plain.o\n./plain.o.o\n./sub/in.ll\n./sub/in.o\n./sub/in.s\n1\n",
    ),
    (
        "opt_runs_only_what_it_is_asked_to",
        "for flags in '' -passes=sroa '--passes sroa,dce' -O2; do lemmac opt $flags -S in.ll | grep -c alloca; done
         lemmac opt -O2 -disable-output in.ll",
        "1\n0\n0\n0\n",
    ),
    (
        "as_llvms_users_type_it",
        "lemmac opt -p 'default<O2>' -disable-verify < in.ll | llvm-dis-22 | grep -c 'ret i32 %x'
         lemmac opt -O1 in.ll -o a.bc; lemmac opt a.bc -o a.ll; head -c 2 a.bc; grep -c define a.ll
         lemmac llc -march=amdgcn -verify-machineinstrs -asm-verbose=false -global-isel=0 < a.bc | grep -c s_setpc
         lemmac llc -filetype=null -fast-isel -code-model=small a.bc; ls
         lemmac opt -passes=instcombin in.ll 2>&1 | cut -d, -f1; lemmac explain in.ll -function frist",
        "1\nBC2\n2\na.bc\na.ll\nin.ll\nerror: unknown pass 'instcombin'; the nearest is 'instcombine'\n\
         in.ll: error: it defines no function 'frist'; the nearest is 'first'\n",
    ),
    (
        "help_and_version",
        "lemmac -version | sed 's/[0-9][0-9]*/N/g'; lemmac --help | grep -c 'lemmac compile'; lemmac llc -help | grep Exit",
        "lemmac N.N.N\n1\nExit status:\n",
    ),
    (
        "bad_command_lines",
        "for words in '' build 'explain in.ll' 'opt -O2 -passes=sroa in.ll' 'opt -passes=nope in.ll' 'llc -code-model=large' \
           'llc -O7 in.ll' 'llc -j0 in.ll' 'llc -print-after=nope in.ll' 'llc -relocation-model=ropi in.ll'
         do lemmac $words 2>/dev/null; printf $?; done; echo
         lemmac compile -time-pases in.ll 2>&1 | grep -c similar.*--time-passes
         lemmac llc -mtriple=aarch64_be-linux-gnu in.ll; lemmac llc -mcpu=gfx1100 in.ll
         lemmac llc -mattr=+crc,-neon in.ll; ls",
        "2222222222\n1\n\
         error: unsupported target 'aarch64_be-linux-gnu': lemmac generates code for aarch64-unknown-linux-gnu and amdgcn-amd-amdhsa\n\
         in.ll: error: -mcpu=gfx1100 needs -mtriple=amdgcn-amd-amdhsa\n\
         error: unsupported target feature '-neon'\nin.ll\n",
    ),
    (
        "other_targets",
        "for triple in x86_64-linux-gnu arm64-apple-macosx aarch64-linux-gnu_ilp32 aarch64-pc-windows-msvc; do
           (echo \"target triple = \\\"$triple\\\"\"; cat in.ll) > other.ll
           lemmac compile other.ll 2>&1 | grep -c \"^other.ll:1:1: error: unsupported target '$triple'\"
           lemmac opt -S other.ll | grep -c $triple
         done; lemmac compile -mtriple=aarch64-linux-musl other.ll; echo $?",
        "1\n1\n1\n1\n1\n1\n1\n1\n0\n",
    ),
    (
        "files_that_cannot_be_used",
        "mkdir folder; lemmac opt -S missing.ll; echo $?; lemmac opt -S folder
         for out in folder missing/out in.ll/out; do lemmac opt -S in.ll -o $out; done; echo $?
         lemmac opt -S in.ll > /dev/full; echo $?",
        "missing.ll: error: cannot read: No such file or directory (os error 2)\n1\n\
         folder: error: cannot read: Is a directory (os error 21)\n\
         folder: error: cannot write: Is a directory (os error 21)\n\
         missing/out: error: cannot write: No such file or directory (os error 2)\n\
         in.ll/out: error: cannot write: Not a directory (os error 20)\n1\n\
         <stdout>: error: cannot write: No space left on device (os error 28)\n1\n",
    ),
    (
        "the_old_output_survives",
        "echo old > out; echo nonsense | lemmac compile - -o out 2>&1 | grep -c '^<stdin>:1:1: error'
         echo '@large = constant [100000 x i8] zeroinitializer' >> in.ll
         (trap '' XFSZ; ulimit -f 8; lemmac compile in.ll -o out); cat out; ls -A",
        "1\nout: error: cannot write: File too large (os error 27)\nold\nin.ll\nout\n",
    ),
    (
        "permissions_and_links",
        "umask 027; touch old; chmod 604 old; mkdir sub; ln -s ../old sub/link; ln -s made dangling
         for out in new sub/link dangling; do lemmac opt -S in.ll -o $out; done
         cmp new old; cmp new made; stat -c '%n %a %F' new old sub/link dangling",
        "new 640 regular file\nold 604 regular file\nsub/link 777 symbolic link\ndangling 777 symbolic link\n",
    ),
    (
        "pipes_and_open_files_are_not_replaced",
        "mkfifo pipe; grep -c ^define pipe & lemmac opt -S in.ll -o pipe; wait; stat -c %F pipe
         touch out; ln out same; ln -s /proc/self/fd/1 stdout; lemmac opt -S in.ll -o stdout > out; grep -c ^define same",
        "2\nfifo\n2\n",
    ),
    (
        "a_closed_pipe_ends_quietly",
        "seq 20000 | sed 's/.*/@variable& = global i32 &/' > large.ll
         (lemmac opt -S large.ll; echo $? > status) | true; cat status",
        "0\n",
    ),
    (
        "every_kind_of_line_end_ends_a_comment",
        r"for end in '\n' '\r\n' '\r'; do printf '; one%b%b  three%b' $end $end $end | lemmac opt -S - 2>&1 | cut -d: -f1-3; done",
        "<stdin>:3:3\n  three\n  ^\n<stdin>:3:3\n  three\n  ^\n<stdin>:3:3\n  three\n  ^\n",
    ),
    (
        "a_long_line_is_clipped",
        "(printf '@g = global [9999 x i8] ['; seq 5000 | sed 's/.*/i8 1, /' | tr -d '\\n'; echo ? $(seq 5000)) > long.ll
         lemmac opt -S long.ll 2> message; grep -o '^long.ll:1:[0-9]*' message; tail -n 2 message | awk '{ print length }'",
        "long.ll:1:30026\n206\n104\n",
    ),
    (
        "debug_information_for_a_gpu_gets_one_warning",
        "echo 'int f(void) { return 1; } int g(void) { return 2; }' > a.c
         clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -g -c -emit-llvm a.c; lemmac compile a.bc; echo $?
         lemmac opt -S a.bc | grep -c DISubprogram",
        "a.bc: warning: debug information is not supported for AMDGPU, and was dropped\n0\n2\n",
    ),
    (
        "watching_the_passes",
        "lemmac opt -passes=sroa -print-after=sroa -disable-output in.ll 2>&1 | grep -e '^; [*]' -e 'ret '
         lemmac compile -print-after-all -filter-print-funcs=second in.ll 2>&1 | grep -o ' on [a-z]* ' | sort -u
         lemmac compile -time-passes in.ll 2>&1 | awk '{ print $NF }' | grep -x -e read -e sroa -e write -e total | sort",
        "; *** IR Dump After sroa on first ***\n  ret i32 %x\n; *** IR Dump After sroa on second ***\n  ret i32 2\n \
         on second \nread\nsroa\ntotal\nwrite\n",
    ),
    (
        "large_zeros_take_no_room",
        "for kind in global constant; do echo \"@$kind = $kind [1000000000000 x i8] zeroinitializer\"; done > zeros.ll
         ulimit -d 500000; lemmac compile zeros.ll; lemmac llc zeros.ll
         llvm-size-22 -A zeros.o | awk '/bss/ { print $2 }'; find zeros.o zeros.s -size +2k",
        "2000000000000\n",
    ),
];

pub fn trials() -> Vec<Trial> {
    let trial = |name: &str, test: Box<dyn FnOnce(&Path) -> Outcome + Send>| {
        Trial::test(format!("command_line/{name}"), || in_scratch(test))
    };
    let mut trials = vec![
        trial("threads_do_not_change_the_output", Box::new(threads_do_not_change_the_output)),
        trial("the_first_error_wins", Box::new(the_first_error_wins)),
    ];
    for (program, scripts) in [(PROGRAM, SCRIPTS), (user_commands::PROGRAM, user_commands::SCRIPTS)] {
        for &(name, script, expected) in scripts {
            trials.push(trial(name, Box::new(move |folder| run_script(folder, program, script, expected))));
        }
    }
    for &(name, script, expected) in toolchains::SCRIPTS {
        let script = toolchains::preamble() + script;
        trials.push(trial(name, Box::new(move |folder| run_script(folder, "", &script, expected))));
    }
    trials
}

fn run_script(folder: &Path, input: &str, script: &str, expected: &str) -> Outcome {
    fs::write(folder.join("in.ll"), input)?;
    let script = format!("exec 2>&1; PATH=${{0%/*}}:$PATH\n{script}");
    let output = tool("sh")
        .args(["-c", &script, LEMMAC])
        .env("LC_ALL", "C")
        .env("LEMMAC_CACHE_DIR", folder.join("cache"))
        .current_dir(folder)
        .output()?;
    same_text(&String::from_utf8_lossy(&output.stdout), expected)
}

/// Functions of different lengths that call each other, so that threads finish them in no fixed order.
fn many_functions(last_step: impl Fn(usize) -> String) -> Outcome<String> {
    let mut text = String::new();
    for number in 0..120 {
        let steps = 1 + number * 7 % 23;
        writeln!(text, "define i64 @f{number}(i64 %v0) {{")?;
        for step in 0..steps {
            writeln!(text, "  %m{step} = udiv i64 %v{step}, {}", 3 + number + step)?;
            writeln!(text, "  %v{} = xor i64 %m{step}, %v{}", step + 1, step / 2)?;
        }
        writeln!(text, "  %result = call i64 {}(i64 %v{steps})\n  ret i64 %result\n}}", last_step(number))?;
    }
    Ok(text)
}

fn threads_do_not_change_the_output(folder: &Path) -> Outcome {
    let script = "llvm-as-22 in.ll
        for command in 'compile -O2' 'compile -O0' llc 'opt -O2 -S'; do
          for jobs in 1 2 7; do lemmac $command -j$jobs in.bc -o out$jobs; done
          cmp out1 out2 && cmp out1 out7 && echo same; rm out?
        done";
    run_script(folder, &many_functions(|number| format!("@f{}", number / 3))?, script, "same\nsame\nsame\nsame\n")
}

fn the_first_error_wins(folder: &Path) -> Outcome {
    let callee = |number| if number < 60 { "@f0".into() } else { format!("@llvm.unknown.number{number}") };
    let declarations: String = (60..120).map(|number| format!("declare i64 {}(i64)\n", callee(number))).collect();
    let script = "for jobs in 1 2 7; do lemmac llc -j$jobs in.ll 2>&1 | head -n 1 | grep -o 'number[0-9]*'; done";
    run_script(folder, &(many_functions(callee)? + &declarations), script, "number60\nnumber60\nnumber60\n")
}
