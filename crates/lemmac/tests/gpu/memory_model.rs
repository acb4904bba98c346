//! For each atomic operation, ordering, scope and address space, lemmac's code must guarantee all that LLVM's does.
//!
//! The operation stands between plain accesses, and each is known in the listing by its offset. A guarantee is that one
//! has finished before another starts, that a cache is invalidated between two, or that one goes past a cache.

use crate::folder::Folder;
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};

const EARLIER: [(&str, u32); 3] = [("earlier load", 260), ("earlier store", 516), ("earlier LDS store", 772)];
const ATOMIC: (&str, u32) = ("atomic", 1028);
const LATER: [(&str, u32); 2] = [("later load", 1284), ("later store", 1540)];

/// Every address depends on the arguments, so that no wait for those comes between the accesses.
fn kernel(name: &str, operation: &str) -> String {
    let ([(_, load), (_, store), (_, local)], (_, atomic), [(_, later_load), (_, later_store)]) =
        (EARLIER, ATOMIC, LATER);
    format!(
        "define amdgpu_kernel void @{name}(ptr addrspace(1) %global, i64 %bits) {{
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %low = trunc i64 %bits to i32
          %id = xor i32 %item, %low
          %index = trunc i32 %id to i8
          %wide = zext i8 %index to i64
          %base1 = getelementptr inbounds i32, ptr addrspace(1) %global, i64 %wide
          %base3 = getelementptr inbounds i32, ptr addrspace(3) @shared, i64 %wide
          %address = add i64 %bits, %wide
          %base0 = inttoptr i64 %address to ptr
          %at0 = getelementptr inbounds i8, ptr %base0, i64 {atomic}
          %at1 = getelementptr inbounds i8, ptr addrspace(1) %base1, i64 {atomic}
          %at3 = getelementptr inbounds i8, ptr addrspace(3) %base3, i64 {atomic}
          %load.at = getelementptr inbounds i8, ptr addrspace(1) %base1, i64 {load}
          %store.at = getelementptr inbounds i8, ptr addrspace(1) %base1, i64 {store}
          %local.at = getelementptr inbounds i8, ptr addrspace(3) %base3, i64 {local}
          %later.load.at = getelementptr inbounds i8, ptr addrspace(1) %base1, i64 {later_load}
          %later.store.at = getelementptr inbounds i8, ptr addrspace(1) %base1, i64 {later_store}
          %earlier = load i32, ptr addrspace(1) %load.at
          store i32 %id, ptr addrspace(1) %store.at
          store i32 %id, ptr addrspace(3) %local.at
          {operation}
          %later = load i32, ptr addrspace(1) %later.load.at
          store i32 %id, ptr addrspace(1) %later.store.at
          call void @llvm.amdgcn.s.barrier()
          %product = mul i32 %later, %earlier
          %result = mul i32 %product, %value
          store i32 %result, ptr addrspace(1) %base1
          ret void
        }}\n"
    )
}

fn operations() -> Vec<String> {
    let mut all = Vec::new();
    for scope in ["", "agent", "workgroup", "wavefront"].map(|scope| format!("syncscope(\"{scope}\")")) {
        let no_value = "%value = add i32 %id, 1";
        all.extend(["acquire", "release", "seq_cst"].map(|order| format!("fence {scope} {order}\n{no_value}")));
        for at in ["ptr %at0", "ptr addrspace(1) %at1", "ptr addrspace(3) %at3"] {
            let load = |order| format!("%value = load atomic i32, {at} {scope} {order}, align 4");
            let store = |order| format!("store atomic i32 %id, {at} {scope} {order}, align 4\n{no_value}");
            let add = |order| format!("atomicrmw add {at}, i32 %id {scope} {order}");
            all.extend(["monotonic", "acquire", "seq_cst"].map(load));
            all.extend(["monotonic", "release"].map(store));
            all.extend(["acquire", "release"].map(|order| format!("{}\n{no_value}", add(order))));
            all.push(format!("%value = {}", add("acq_rel")));
            all.push(format!(
                "%pair = cmpxchg {at}, i32 1, i32 %id {scope} release acquire\n%value = extractvalue {{i32, i1}} %pair, 0"
            ));
        }
    }
    all
}

struct Reader {
    wait: Regex,
    offset: Regex,
}

impl Reader {
    fn new() -> Self {
        let wait = Regex::new(r"(vmcnt|lgkmcnt|vscnt)(?:\(| null, (?:0x)?)(\d+)").unwrap();
        Self { wait, offset: Regex::new(r"offset:(\d+)").unwrap() }
    }

    /// The counters that an access is under way on.
    fn counters(line: &str) -> Vec<&'static str> {
        let returns = line.contains("_load_") || line.contains("_atomic_") && line.contains("glc");
        let vector = if returns { "vmcnt" } else { "vscnt" };
        match line.split('_').next() {
            Some("global") => vec![vector],
            Some("flat") => vec![vector, "lgkmcnt"],
            Some("ds") => vec!["lgkmcnt"],
            _ => Vec::new(),
        }
    }

    /// Of one kernel's listing, up to its barrier.
    fn guarantees(&self, listing: &str) -> BTreeSet<String> {
        let (mut found, mut started) = (BTreeSet::new(), Vec::<&str>::new());
        let mut under_way = BTreeMap::<&str, Vec<&str>>::new();
        for line in listing.lines().map(str::trim).take_while(|line| !line.starts_with("s_barrier")) {
            for wait in self.wait.captures_iter(line) {
                if let Some((_, queue)) = under_way.iter_mut().find(|(counter, _)| **counter == &wait[1]) {
                    queue.drain(..queue.len().saturating_sub(wait[2].parse().unwrap()));
                }
            }
            let offset = self.offset.captures(line).map(|offset| offset[1].parse::<u32>().unwrap());
            let offset = if line.starts_with("flat_") { Some(ATOMIC.1) } else { offset };
            let access = EARLIER.iter().chain([&ATOMIC]).chain(&LATER).find(|access| Some(access.1) == offset);
            let invalidation = ["buffer_gl0_inv", "buffer_gl1_inv"].into_iter().find(|name| line.starts_with(name));
            let Some(event) = access.map(|access| access.0).or(invalidation) else { continue };
            let has_finished = |earlier: &&&str| under_way.values().all(|queue| !queue.contains(earlier));
            if !event.starts_with("earlier") {
                let finished = started.iter().filter(has_finished).filter(|earlier| !earlier.starts_with("later"));
                found.extend(finished.map(|earlier| format!("{earlier} before {event}")));
            }
            found
                .extend(["glc", "dlc"].iter().filter(|bit| line.contains(*bit)).map(|bit| format!("{event} is {bit}")));
            Self::counters(line).into_iter().for_each(|counter| under_way.entry(counter).or_default().push(event));
            started.push(event);
        }
        found
    }
}

fn listing_of<'a>(text: &'a str, name: &str) -> &'a str {
    text.split_once(&format!("\n{name}:")).unwrap().1.split_once("s_endpgm").unwrap().0
}

#[test]
fn atomics_guarantee_what_llvms_do() {
    let (operations, reader) = (operations(), Reader::new());
    let kernels = operations.iter().enumerate().map(|(index, operation)| kernel(&format!("kernel{index}"), operation));
    let shared = "@shared = internal addrspace(3) global [1024 x i32] poison\n";
    let (folder, mut faults) = (Folder::with(&(shared.to_string() + &kernels.collect::<String>())), Vec::new());
    for mode in ["-mattr=-cumode", "-mattr=+cumode"] {
        let ours = folder.compile(mode);
        folder.run(&format!("llc-22 -O1 -mcpu=gfx1100 {mode} a.ll -o llvm.s"));
        let theirs = String::from_utf8(folder.read("llvm.s")).unwrap();
        for (index, operation) in operations.iter().enumerate() {
            let [ours, theirs] =
                [&ours, &theirs].map(|text| reader.guarantees(listing_of(text, &format!("kernel{index}"))));
            let missing: Vec<_> = theirs.difference(&ours).collect();
            faults.extend((!missing.is_empty()).then(|| format!("{mode} {operation:?} lacks {missing:?}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn deleting_any_part_of_a_sequence_loses_a_guarantee() {
    let operation = "%value = atomicrmw add ptr addrspace(1) %at1, i32 %id syncscope(\"agent\") acq_rel";
    let folder = Folder::with(&format!(
        "@shared = internal addrspace(3) global [1024 x i32] poison\n{}",
        kernel("main", operation)
    ));
    folder.run("llc-22 -O1 -mcpu=gfx1100 a.ll -o llvm.s");
    let (text, reader) = (String::from_utf8(folder.read("llvm.s")).unwrap(), Reader::new());
    let listing = listing_of(&text, "main");
    for (part, lost) in [
        ("vmcnt", "earlier load before atomic"),
        ("vmcnt", "atomic before buffer_gl1_inv"),
        ("vscnt", "earlier store before atomic"),
        ("lgkmcnt", "earlier LDS store before atomic"),
        ("buffer_gl1_inv", "buffer_gl1_inv before later load"),
        ("buffer_gl0_inv", "buffer_gl0_inv before later load"),
        ("glc", "atomic is glc"),
    ] {
        assert!(reader.guarantees(listing).contains(lost), "{lost}\n{listing}");
        assert!(!reader.guarantees(&listing.replace(part, "")).contains(lost), "{lost}");
    }
}
