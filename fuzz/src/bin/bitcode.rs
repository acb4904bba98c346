#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|input: &[u8]| -> Corpus {
    if !input.starts_with(b"BC") {
        return Corpus::Reject;
    }
    drop(lemmac_fuzz::read_and_write(input));
    Corpus::Keep
});
