//! What the fuzzers of both readers do with an input.

use lemmac_ir::{GlobalId, Result, verify_function, verify_module};
use lemmac_llvm::{ReadOptions, print_module, read, write_bitcode};

/// An error is a fine outcome. Only a panic, a hang or runaway memory is a finding.
pub fn read_and_write(input: &[u8]) -> Result<()> {
    let options = ReadOptions { keep_names: true, keep_debug_info: true, ..ReadOptions::default() };
    let (module, source) = read(input, &options)?;
    verify_module(&module)?;
    let take = |id: GlobalId| module[id].has_body().then(|| source.take(&module, id)).transpose();
    let bodies = module.global_ids().map(take).collect::<Result<Vec<_>>>()?;
    bodies.iter().flatten().try_for_each(|body| verify_function(&module, body))?;
    print_module(&module, &bodies);
    write_bitcode(&module, &bodies).map(drop)
}
