//! Properties of the text reader and the printer, over the runner's files of valid text.

use lemmac_ir::{Function, GlobalId, Inst, Module, Op, Result, Type};
use lemmac_llvm::{ReadOptions, print_function, print_module, read};

fn samples() -> Vec<String> {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../lemmac/tests/cases/text");
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths.sort();
    assert!(!paths.is_empty());
    paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

fn load(text: &[u8], keep_debug_info: bool) -> Result<(Module, Vec<Option<Function>>)> {
    let (module, bodies) = read(text, &ReadOptions { keep_names: true, keep_debug_info, ..ReadOptions::default() })?;
    let take = |id: GlobalId| module[id].has_body().then(|| bodies.take(&module, id)).transpose();
    let bodies = module.global_ids().map(take).collect::<Result<_>>()?;
    Ok((module, bodies))
}

fn reprint(text: impl AsRef<[u8]>, keep_debug_info: bool) -> Result<String> {
    let (module, bodies) = load(text.as_ref(), keep_debug_info)?;
    Ok(String::from_utf8(print_module(&module, &bodies)).unwrap())
}

#[test]
fn printed_text_reads_back_the_same() {
    for sample in samples() {
        let printed = reprint(sample, true).unwrap();
        assert_eq!(reprint(&printed, true), Ok(printed));
    }
}

#[test]
fn line_ends_and_comments_change_nothing() {
    for sample in samples() {
        let printed = reprint(&sample, true);
        assert_eq!(reprint(format!("\u{feff}{}", sample.replace('\n', "\r\n").trim_end()), true), printed);
        assert_eq!(reprint(sample.replace('\n', "\t; é \"} ) ] %x = {\n"), true), printed);
    }
}

#[test]
fn debug_information_can_be_left_out() {
    for sample in samples() {
        assert_eq!(load(sample.as_bytes(), false).unwrap().0.had_debug_info, sample.contains("!dbg"));
        let printed = reprint(&sample, false).unwrap();
        assert!(!printed.contains("dbg") && !printed.contains("!DI"), "{printed}");
    }
}

/// Damaged text is refused with a place, or else it prints as text that reads back.
#[test]
fn damaged_text_never_panics() {
    let mut state = 1u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    for sample in samples() {
        let pieces: Vec<&str> = sample.split_inclusive([' ', '\n', '(', ',']).collect();
        for _ in 0..500 {
            let (mut damaged, place) = (pieces.clone(), below(pieces.len()));
            match below(8) {
                0 => damaged.truncate(place),
                1 => damaged[place] = &pieces[place][..below(pieces[place].len())],
                2 => damaged.swap(place, below(pieces.len())),
                3 => {
                    damaged[place] = ["void ", "label ", "metadata ", "token ", "{} ", "i8 () ", "0 ", "-1 "][below(8)]
                }
                _ => damaged[place] = pieces[below(pieces.len())],
            }
            let text = damaged.concat();
            match reprint(&text, below(4) > 0) {
                Ok(printed) => assert_eq!(reprint(&printed, true).err(), None, "{text}\nprints as\n{printed}"),
                Err(error) => assert!(error.offset.is_some_and(|offset| offset as usize <= text.len()), "{error}"),
            }
        }
    }
}

#[test]
fn nesting_is_bounded() {
    let nest = |depth, open: &str, core, close: &str| format!("{}{core}{}", open.repeat(depth), close.repeat(depth));
    let texts = |depth| {
        let chain: String = (0..depth).map(|level| format!("%t{level} = type {{ %t{} }}\n", level + 1)).collect();
        [
            format!("@g = global {} zeroinitializer", nest(depth, "[1 x ", "i8", "]")),
            format!("@g = global ptr {}", nest(depth, "getelementptr (i8, ptr ", "null", ", i64 1)")),
            format!("!named = !{{{}}}", nest(depth, "!{", "", "}")),
            format!("{chain}%t{depth} = type {{}}\n@g = global %t0 zeroinitializer"),
        ]
    };
    for text in texts(190) {
        assert_eq!(reprint(text, true).err(), None);
    }
    for text in texts(10_000) {
        assert!(reprint(text, true).unwrap_err().message.contains("nested more than 200 deep"));
    }
}

#[test]
fn what_passes_leave_behind_prints() {
    let text = "define i64 @f(ptr %p, i64 %x) {\n  %a = getelementptr inbounds { i32, ptr }, ptr %p, i64 %x, i32 1\n\
                %b = load i64, ptr %a, align 8\n  ret i64 %b\n}";
    let (module, mut bodies) = load(text.as_bytes(), false).unwrap();
    let mut function = bodies.remove(0).unwrap();
    function.flatten_addresses(&module.types);
    let (factor, end) = (function.arguments[1], function.last(lemmac_ir::Block::ENTRY));
    let high = function.insert_before(end, Inst::new(Op::UMulHigh, Type::I64), &[factor, factor]);
    function.names.values.insert(high, b"b"[..].into());
    let expected = "define i64 @f(ptr %p, i64 %x) {\n  %1 = getelementptr inbounds [16 x i8], ptr %p, i64 %x\n  \
                    %a = getelementptr inbounds i8, ptr %1, i64 8\n  %b = load i64, ptr %a, align 8\n  \
                    %b1 = umulh i64 %x, %x\n  ret i64 %b\n}\n";
    assert_eq!(String::from_utf8_lossy(&print_function(&module, &function)), expected);
}

#[test]
fn a_range_needs_an_integer_type_and_two_numbers() {
    for (range, wanted) in
        [("i0 1, 2", "at least one bit"), ("float 1, 2", "an integer type"), ("i8 1", "','"), ("i8 1, x", "a number")]
    {
        let message = reprint(format!("declare range({range}) i8 @f()"), false).unwrap_err().message;
        assert!(message.contains(wanted), "{range}: {message}");
    }
}
