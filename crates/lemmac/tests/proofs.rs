//! `lemmac prove` and `lemmac rules`: the record of proofs, the manual, the tutorial and the command line. They need z3.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const RIGHT: &str = "rule right\n  xor (xor x, y), y  =>  x\n";
const WRONG: &str = "rule wrong\n  add x, y  =>  or x, y\n";

/// A folder to work in, which also holds the cache.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    /// Runs a line of the shell, and returns its status and all that it prints.
    fn run(&self, line: &str) -> (i32, String) {
        let mut shell = Command::new("sh");
        shell
            .arg("-c")
            .arg(format!("lemmac() {{ \"$LEMMAC\" \"$@\"; }}; exec 2>&1; {line}"))
            .current_dir(self.0.path());
        let output =
            shell.env("LEMMAC", env!("CARGO_BIN_EXE_lemmac")).env("LEMMAC_CACHE_DIR", "cache").output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    }

    #[track_caller]
    fn expect(&self, line: &str, status: i32, part: &str) {
        let (found, text) = self.run(line);
        assert!(found == status && text.contains(part), "{line}: status {found}\n{text}");
    }
}

fn project_file(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)).unwrap()
}

#[test]
fn every_rule_has_a_current_verdict() {
    let (folder, record) = (Folder::new(), project_file("crates/lemmac/proofs.txt"));
    folder.write("record", &record);
    let (status, text) = folder.run("lemmac prove --record record");
    let failures: Vec<&str> =
        text.lines().filter(|line| !line.contains(": proved") && !line.contains(": bounded")).collect();
    let is_expected = |line: &&str| line.contains("from earlier runs");
    assert!(status == 0 && failures.iter().all(is_expected), "{}", failures.join("\n"));
    assert!(folder.run("cat record").1 == record, "the rules hold, but their record is stale: run scripts/prove");
    assert!(record.matches("\tbounded\t").count() * 20 <= record.lines().count(), "over 5% of the rules are bounded");
    let divisions = text.lines().filter(|line| line.contains("/division.rules:"));
    divisions.for_each(|line| assert!(line.ends_with("proved for all widths at once"), "{line}"));
}

#[test]
fn the_manual_is_current() {
    let folder = Folder::new();
    assert!(folder.run("lemmac rules --format=markdown").1 == project_file("docs/rules.md"), "run scripts/prove");
    folder.expect("lemmac rules udiv_of_shl", 0, "2^C1 divides C2\n  # proved for all widths at once\n");
    folder.expect("lemmac rules no_such_word", 1, "no rule mentions");
}

/// A block after a line that ends in a file's name is that file. In a `console` block, each command must print the
/// lines under it, in order; `...` stands for any others.
#[test]
fn the_tutorial_works() {
    let (folder, tutorial) = (Folder::new(), project_file("docs/tutorial.md"));
    let (parts, mut commands): (Vec<&str>, _) = (tutorial.split("```").collect(), 0);
    for pair in parts.chunks_exact(2) {
        let (language, block) = pair[1].split_once('\n').unwrap();
        if language != "console" {
            folder.write(pair[0].rsplit('`').nth(1).unwrap(), block);
            continue;
        }
        for (command, shown) in block.split("$ ").filter_map(|entry| entry.split_once('\n')) {
            let printed = folder.run(command).1;
            let pattern: Vec<String> = shown.split("...\n").map(regex_lite::escape).collect();
            let pattern = regex_lite::Regex::new(&format!("(?s)^{}$", pattern.join(".*"))).unwrap();
            assert!(pattern.is_match(&printed), "{command}:\n{printed}");
            commands += 1;
        }
    }
    assert!(commands >= 4);
}

#[test]
fn the_status_follows_the_worst_verdict() {
    let folder = Folder::new();
    folder.write("right", RIGHT);
    folder.write("wrong", WRONG);
    folder.write("unknown", "rule unknown\n  frem x, 1.0  =>  x\n");
    folder.write("empty", "rule empty\n  add x, C  =>  x\n  if C < 0\n");
    folder.write("broken", "rule broken\n  add x,  =>  x\n");
    folder.expect("lemmac prove right", 0, "right:1: right: proved at widths 1 to 8, 16, 32 and 64\n1 proved\n");
    folder.expect("lemmac prove right unknown", 3, "1 proved, 1 unknown");
    folder.expect("lemmac prove unknown wrong", 1, "wrong:1: wrong: refuted: with x = i1 1, y = i1 1");
    folder.expect("lemmac prove empty", 2, "error: nothing satisfies");
    folder.expect("lemmac prove broken", 2, "broken:2:11: error: expected");
    folder.expect("lemmac prove missing", 2, "cannot read");
    folder.expect("lemmac prove --only nothing right", 2, "no rule named 'nothing'");
    let json: serde_json::Value =
        serde_json::from_str(&folder.run("lemmac prove --format=json right wrong").1).unwrap();
    assert_eq!(
        (&json["rules"][0]["extent"], &json["rules"][1]["verdict"]),
        (&"usual-widths".into(), &"refuted".into())
    );
}

#[test]
fn the_cache_follows_what_a_rule_says() {
    let folder = Folder::new();
    folder.write("right", RIGHT);
    folder.write("renamed", &RIGHT.replace('y', "other"));
    folder.write("changed", &RIGHT.replace("=>  x", "=>  xor x, 0"));
    folder.expect("lemmac prove --no-cache right && test ! -e cache && lemmac prove right", 0, "1 proved\n");
    folder.expect("LEMMAC_Z3=absent lemmac prove renamed", 0, "1 proved (1 from earlier runs)");
    folder.expect("LEMMAC_Z3=absent lemmac prove changed", 2, "apt install z3");
    folder.expect("LEMMAC_Z3=absent lemmac prove --no-cache right", 2, "apt install z3");
    folder.expect("sed -i '1s/ 1/ 0/' cache/*; LEMMAC_Z3=absent lemmac prove right", 2, "apt install z3");
}

#[test]
fn a_solver_that_fails_proves_nothing() {
    let folder = Folder::new();
    folder.write("right", RIGHT);
    let answering =
        |said| format!("while read -r line; do case $line in *echo*) printf '{said}\\nend-of-answer\\n';; esac; done");
    let solvers = [
        (answering("(error \"no\")\\nunsat"), 2, "z3 failed"),
        (answering("unknown"), 3, "timed out"),
        ("exit 1".into(), 2, "z3 ended"),
    ];
    for (script, status, part) in solvers {
        folder.write("text", &format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(folder.0.path().join("text"), PermissionsExt::from_mode(0o755)).unwrap();
        folder.expect("cp text solver; LEMMAC_Z3=./solver lemmac prove right", status, part);
    }
}
