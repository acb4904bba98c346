//! Tests of `lemmac cc` under the tools that build and debug real projects.

use std::path::Path;

/// Each script starts in a copy of `tests/project`, with `lemmac-cc` and `lemmac-c++` on its path.
pub fn preamble() -> String {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/project");
    format!(
        "cp -r '{}'/. .; mkdir bin; lemmac links bin; PATH=$PWD/bin:$PATH
         run() {{ qemu-aarch64 -L /usr/aarch64-linux-gnu \"$@\"; }}
         is_ours() {{ for object; do grep -q 'clang version' \"$object\" && echo \"LLVM made $object\"; done; true; }}\n",
        project.display()
    )
}

pub const SCRIPTS: &[(&str, &str, &str)] = &[
    (
        "cc_takes_the_flags_of_build_systems",
        r#"echo '-O2 "-DGREETING=\"a $b\"" -c' > flags; lemmac cc @flags -MD -flto -ffunction-sections words.c main.c
           is_ours words.o main.o; cat words.d | head -1 | cut -d' ' -f1-3; llvm-objdump-22 -h words.o | grep -o '.text.count_words' | head -1
           lemmac-cc -static words.o main.o -o a; run ./a
           lemmac cc -O1 -fPIC -shared words.c -o libwords.so; lemmac cc main.c -L. -lwords; LD_LIBRARY_PATH=. run ./a.out
           lemmac cc -S words.c; lemmac cc words.s main.c -o b; run ./b
           echo __aarch64__ | lemmac cc -E -P -; echo 'int x = 1;' | lemmac cc -xc -S - -o - | grep -c '^x:'
           lemmac c++ --version | head -1 | cut -d' ' -f1"#,
        "words.o: words.c words.h\n.text.count_words\n2\n3\n3\n1\n1\nlemmac\n",
    ),
    (
        "cc_says_what_is_wrong",
        r#"lemmac cc -c missing.c 2>&1 | grep -c 'no such file'; lemmac cc -c main.c -lm 2>&1 | grep -c unused
           echo 'int f(void) { return x; }' > bad.c; lemmac cc -c bad.c 2>/dev/null; echo $?
           echo 'void f(void) { __asm__("eret"); }' > bad.c; lemmac cc -c bad.c; ls bad.*
           lemmac cc -fsanitize=address -c main.c; lemmac cc --coverage -c main.c 2>&1 | grep -c 'not supported'
           LEMMAC_CLANG=no-clang lemmac cc main.c 2>&1 | grep -c 'cannot find no-clang.*apt install'"#,
        "1\n1\n1\nbad.c: error: the instruction 'eret' in inline assembly is not supported (in function 'f')\nbad.c\n\
         lemmac: error: -fsanitize=address is not supported\n1\n1\n",
    ),
    (
        "cc_builds_with_make_and_ccache",
        "export CCACHE_DIR=$PWD/cache; build() { make -s CC='ccache lemmac-cc' CXX='lemmac c++' \"$@\"; }
         build; run ./count; run ./strict; is_ours *.o; build -q; echo $?
         touch -d tomorrow words.h; build words.o 2>/dev/null; ccache --print-stats | grep _cache_hit | awk '{ hits += $2 } END { print hits }'",
        "3\nno words\n0\n1\n",
    ),
    (
        "cc_builds_with_cmake",
        "CC=lemmac-cc CXX=lemmac-c++ cmake -S . -B build -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_BUILD_TYPE=Release >log && cmake --build build >log
         run build/count; run build/strict; is_ours $(find build/CMakeFiles/*.dir -name '*.o')",
        "3\nno words\n",
    ),
];
