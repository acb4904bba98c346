#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| drop(lemmac_fuzz::read_and_write(input)));
