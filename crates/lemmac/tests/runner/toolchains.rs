//! Tests of `lemmac cc` under the tools that build and debug real projects.

use std::path::Path;

/// Each script starts in a copy of `tests/project`, with `lemmac-cc` and `lemmac-c++` on its path.
pub fn preamble() -> String {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/project");
    format!(
        "cp -r '{}'/. .; mkdir bin; lemmac links bin; PATH=$PWD/bin:$PATH
         run() {{ qemu-aarch64 -L /usr/aarch64-linux-gnu \"$@\"; }}
         until_true() {{ for try in $(seq 600); do \"$@\" 2>/dev/null && return; sleep 0.1; done; false; }}
         debug() {{
           qemu-aarch64 -g $PWD/socket -L /usr/aarch64-linux-gnu $1 >/dev/null 2>&1 & guest=$!
           until_true test -S socket; printf '%s\\n' 'set sysroot /usr/aarch64-linux-gnu' 'target remote socket' \"$2\" kill > commands
           gdb-multiarch -q -nx -batch -iex 'set debuginfod enabled off' -x commands $1 2>&1 | grep -E '^(#|\\$|type|Error|commands)' |
             sed 's/0x[0-9a-f]* in //; s/0x[0-9a-f]*/P/g'
           kill $guest 2>/dev/null; wait; rm -f socket
         }}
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
        "cc_compiles_the_bitcode_that_it_links",
        r#"echo 'int missing(void); int unused(void) { return missing(); }' > unused.c
           lemmac cc -g -O2 -c -emit-llvm words.c main.c unused.c; mv main.bc main.o; llvm-ar-22 rc words.a words.bc unused.bc
           lemmac cc -fuse-ld=lld -Wl,-plugin-opt=O1 main.o words.a; run ./a.out; llvm-dwarfdump-22 a.out | grep -c 'producer.*lemmac'
           lemmac cc -fuse-ld=lld main.o -Wl,--whole-archive words.a -Wl,--no-whole-archive 2>&1 | grep -c 'undefined symbol: missing'
           lemmac cc -fuse-ld=bfd main.o words.a
           echo 'void f(void) { __asm__("eret"); }' > bad.c; lemmac cc -c -emit-llvm bad.c; llvm-ar-22 rc bad.a bad.bc
           lemmac cc -fuse-ld=lld main.o bad.a 2>&1 | cut -d' ' -f1-2"#,
        "3\n2\n1\nwords.a: error: an archive of bitcode needs -fuse-ld=lld\nbad.a(bad.bc): error:\n",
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
    (
        "cc_builds_on_a_distcc_server",
        // The server gives up root's rights, so it gets a copy of lemmac that anyone can run.
        r#"chmod 755 .; mkdir server; cp "$0" server/lemmac; server/lemmac links; echo $PWD/server/lemmac-cc > allowed
           port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
           DISTCC_CMDLIST=$PWD/allowed distccd --daemon --no-detach --listen 127.0.0.1 --allow 127.0.0.1 --port $port \
             --jobs 1 --log-stderr --verbose 2> log & server=$!
           export DISTCC_DIR=$PWD DISTCC_HOSTS=127.0.0.1:$port DISTCC_FALLBACK=0
           until_true grep -q 'listening on' log && make -s CC='distcc lemmac-cc' count
           until_true sh -c 'test $(grep -c COMPILE_OK log) = 2'; kill $server; wait 2>/dev/null
           run ./count; is_ours *.o; grep -c COMPILE_OK log"#,
        "3\n2\n",
    ),
    (
        "gdb_shows_lines_frames_and_variables",
        "lemmac cc -g -O0 shapes.c -o shapes; llvm-dwarfdump-22 --verify shapes | tail -1
         debug shapes 'break shapes.c:18\ncontinue\nbacktrace\nprint *shape\nprint sum\nprint row\nprint calls\nprint/x aligned\nup-silently\nprint round'",
        "No errors.\n#0  area (shape=P, scale=3) at shapes.c:18\n#1  total (shape=P, count=2) at shapes.c:23\n\
         #2  main (count=1, words=P) at shapes.c:30\n\
         $1 = {kind = SQUARE, flags = 5, tilt = -2, {side = 4, radius = 5.60519386e-45}, name = P \"tile\"}\n\
         $2 = 48\n$3 = {0, 16, 32}\n$4 = 1\n$5 = P\n$6 = 0\n",
    ),
    (
        "gdb_shows_inlined_frames_in_optimized_code",
        "for version in 4 5; do
           lemmac cc -gdwarf-$version -O2 shapes.c -o shapes; llvm-dwarfdump-22 --verify shapes | tail -1
           debug shapes 'break report\ncontinue\nbacktrace\nup-silently\nprint of->name\nup-silently 3\nprint tile.side' > $version
         done; cmp 4 5; grep -E 'report|tilted|^[$]' 5",
        "No errors.\nNo errors.\n#0  report (area=48) at shapes.c:12\n#1  tilted (of=P, area=<optimized out>, by=7) at shapes.c:13\n\
         $1 = P \"tile\"\n$2 = 4\n",
    ),
    (
        "gdb_shows_classes",
        "lemmac c++ -g classes.cpp -o classes; llvm-dwarfdump-22 --verify classes | tail -1
         debug classes 'break zoo::Cat::legs\ncontinue\nbacktrace\nprint naps\nprint size\nup-silently 2\nprint box.held\nwhatis box\nprint zoo::Cat::lives'",
        "No errors.\n#0  zoo::Cat::legs (this=P) at classes.cpp:12\n\
         #1  virtual thunk to zoo::Cat::legs() const () at classes.cpp:12\n\
         #2  count_legs (animal=...) at classes.cpp:22\n#3  main () at classes.cpp:25\n\
         $1 = 12\n$2 = zoo::Size::Large\n$3 = {3, -4}\ntype = Box<short, 2>\n$4 = 9\n",
    ),
    (
        "debug_information_does_not_change_the_code",
        "for level in 0 2; do for source in shapes.c classes.cpp strict.cpp; do
           lemmac cc -g -O$level -Xclang -disable-llvm-passes -emit-llvm -c $source -o with.bc; opt-22 -strip-debug with.bc -o without.bc
           for name in with without; do lemmac compile -O$level $name.bc; llvm-objdump-22 -dr $name.o | tail -n +3 > $name; done
           cmp with without
           lemmac compile -O$level -filetype=asm with.bc; lemmac cc -c with.s -o assembled.o
           for name in with assembled; do llvm-dwarfdump-22 --debug-info --debug-line $name.o | tail -n +2 > $name; done
           cmp with assembled; grep -c DW_TAG_compile_unit with
         done; done | uniq -c",
        "      6 1\n",
    ),
];
