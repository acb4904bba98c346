//! Stands in for the back end's entry points until they exist. Modules of only data compile.

pub mod lemmac_aarch64 {
    pub struct AArch64;
    pub const DATA_LAYOUT: &str =
        "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32";
    pub const OBJECT_FORMAT: ::lemmac_codegen::output::ObjectFormat = ::lemmac_codegen::output::ObjectFormat {
        machine: 183,
        code_align: 4,
        absolute: [257, 258],
        relative: [260, 261],
        stack_pointer: 31,
        return_address: 30,
    };
}

pub mod lemmac_codegen {
    pub use ::lemmac_codegen::output;
    use lemmac_ir::{Error, Function, Level, Module, Observer, Result};

    pub struct Options {
        pub level: Level,
        pub listing: bool,
        pub check_allocation: bool,
    }

    pub fn pass_names() -> Vec<&'static str> {
        Vec::new()
    }

    #[derive(Default)]
    pub struct Worker;

    impl Worker {
        pub fn compile<T>(
            &mut self,
            _: &T,
            _: &Module,
            _: Function,
            options: &Options,
            _: &dyn Observer,
        ) -> Result<output::CompiledFunction> {
            let wanted = (options.level, options.listing, options.check_allocation);
            Err(Error::new(format!("there is no back end yet for {wanted:?}")))
        }
    }
}
