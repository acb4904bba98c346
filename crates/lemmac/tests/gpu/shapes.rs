//! Short kernels for the shapes of code that have a shortcut of their own.

use crate::folder::Folder;

const LANES: u32 = 32;

/// `body` makes `%result` from a lane's `%word`, which is at `%at`. Returns the text at `-O2`.
fn check(globals: &str, body: &str, exact: impl Fn(u32) -> u32) -> String {
    let folder = Folder::with(&format!(
        "{globals}
         define amdgpu_kernel void @main(ptr addrspace(1) %words) {{
         entry:
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %at = getelementptr i32, ptr addrspace(1) %words, i32 %id
           %word = load i32, ptr addrspace(1) %at
           {body}
           store i32 %result, ptr addrspace(1) %at
           ret void
         }}"
    ));
    let words = Vec::from_iter((1..=LANES).map(|lane| lane.wrapping_mul(0x9e37_79b9)));
    let [_, text] = ["-O0", "-O2"].map(|level| {
        let text = folder.compile(level);
        let wanted = Vec::from_iter(words.iter().copied().map(&exact));
        assert_eq!(folder.launch("a.o", [1, LANES], &words), wanted, "{level}: {body}");
        text
    });
    text
}

#[test]
fn a_lane_is_not_read_past_an_insert_at_an_unknown_index() {
    let body = "%byte = trunc i32 %word to i8\n%index = and i32 %word, 3
        %known = insertelement <4 x i8> zeroinitializer, i8 %byte, i32 1
        %changed = insertelement <4 x i8> %known, i8 7, i32 %index
        %wide = zext <4 x i8> %changed to <4 x i32>\n%result = extractelement <4 x i32> %wide, i32 1";
    check("", body, |word| if word & 3 == 1 { 7 } else { word & 255 });
}

#[test]
fn a_shuffle_of_bytes_is_one_instruction() {
    let body =
        "%halves = bitcast i32 %word to <2 x i16>\n%swapped = call <2 x i16> @llvm.bswap.v2i16(<2 x i16> %halves)
        %result = bitcast <2 x i16> %swapped to i32";
    assert_eq!(check("", body, |word| word.swap_bytes().rotate_left(16)).matches("v_perm_b32").count(), 1);
}

#[test]
fn a_short_vector_touches_only_its_own_bytes() {
    let body = "%bytes = load <3 x i8>, ptr addrspace(1) %at\n%set = or <3 x i8> %bytes, <i8 1, i8 2, i8 4>
        store <3 x i8> %set, ptr addrspace(1) %at\n%result = load i32, ptr addrspace(1) %at";
    check("", body, |word| word | 0x04_0201);
}

#[test]
fn a_poison_lane_leaves_its_neighbour_alone() {
    let callee = "define internal <2 x i16> @pair() noinline { ret <2 x i16> <i16 77, i16 poison> }";
    let body =
        "%pair = call <2 x i16> @pair()\n%low = extractelement <2 x i16> %pair, i32 0\n%result = zext i16 %low to i32";
    check(callee, body, |_| 77);
    let body = "%swapped = call <3 x i16> @llvm.bswap.v3i16(<3 x i16> <i16 1, i16 2, i16 3>)
        %cell = alloca <4 x i16>, addrspace(5)\nstore <3 x i16> %swapped, ptr addrspace(5) %cell
        %result = load volatile i32, ptr addrspace(5) %cell";
    check("", body, |_| 0x0200_0100);
}

#[test]
fn counters_that_keep_their_distance_become_one() {
    let body = "%end = and i32 %word, 7\nbr label %loop
        loop:
          %old = phi i32 [0, %entry], [%new, %loop]\n%new = phi i32 [1, %entry], [%next, %loop]
          %sum = phi i32 [0, %entry], [%result, %loop]
          %product = mul i32 %old, %new\n%result = add i32 %sum, %product\n%next = add i32 %new, 1
          %again = icmp ult i32 %old, %end\nbr i1 %again, label %loop, label %done
        done:";
    let text = check("", body, |word| (0..=word & 7).map(|old| old * (old + 1)).sum());
    assert!(!text.lines().any(|line| line.contains("s_mov_b32") && line.ends_with(", 1")), "{text}");
}

#[test]
fn a_short_dividend_meets_divisors_of_any_size() {
    let body = "%dividend = zext i32 %word to i64\n%bits = and i64 %dividend, 63\n%divisor = shl i64 7, %bits
        %quotient = udiv i64 %dividend, %divisor\n%result = trunc i64 %quotient to i32";
    check("", body, |word| (u64::from(word) / (7 << (word & 63))) as u32);
}

#[test]
fn null_is_all_ones_as_a_short_pointer() {
    let null = "@null = addrspace(1) global ptr addrspace(5) addrspacecast (ptr null to ptr addrspace(5))";
    check(null, "%result = load volatile i32, ptr addrspace(1) @null", |_| u32::MAX);
}

#[test]
fn a_library_with_more_features_is_inlined() {
    let callee =
        r#"define internal i32 @twice(i32 %x) "target-features"="+gws" { %sum = add i32 %x, %x ret i32 %sum }"#;
    assert!(!check(callee, "%result = call i32 @twice(i32 %word)", |word| word << 1).contains("s_swappc_b64"));
}
