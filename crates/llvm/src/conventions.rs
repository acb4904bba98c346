//! The names of calling conventions in LLVM's text. Any other is written `cc N`.

use lemmac_ir::Convention;

#[rustfmt::skip]
const NAMES: [(&str, u16); 47] = [
    ("ccc", 0), ("fastcc", 8), ("coldcc", 9), ("ghccc", 10), ("anyregcc", 13), ("preserve_mostcc", 14),
    ("preserve_allcc", 15), ("swiftcc", 16), ("cxx_fast_tlscc", 17), ("tailcc", 18), ("cfguard_checkcc", 19),
    ("swifttailcc", 20), ("preserve_nonecc", 21), ("x86_stdcallcc", 64), ("x86_fastcallcc", 65), ("arm_apcscc", 66),
    ("arm_aapcscc", 67), ("arm_aapcs_vfpcc", 68), ("msp430_intrcc", 69), ("x86_thiscallcc", 70), ("ptx_kernel", 71),
    ("ptx_device", 72), ("spir_func", 75), ("spir_kernel", 76), ("intel_ocl_bicc", 77), ("x86_64_sysvcc", 78),
    ("win64cc", 79), ("x86_vectorcallcc", 80), ("x86_intrcc", 83), ("avr_intrcc", 84), ("avr_signalcc", 85),
    ("amdgpu_vs", 87), ("amdgpu_gs", 88), ("amdgpu_ps", 89), ("amdgpu_cs", 90), ("amdgpu_kernel", 91),
    ("x86_regcallcc", 92), ("amdgpu_hs", 93), ("amdgpu_ls", 95), ("amdgpu_es", 96), ("aarch64_vector_pcs", 97),
    ("aarch64_sve_vector_pcs", 98), ("amdgpu_gfx", 100), ("amdgpu_cs_chain", 104), ("amdgpu_cs_chain_preserve", 105),
    ("graalcc", 107), ("amdgpu_gfx_whole_wave", 124),
];

pub fn convention_named(name: &str) -> Option<Convention> {
    NAMES.iter().find(|entry| entry.0 == name).map(|entry| Convention(entry.1))
}

pub fn convention_name(convention: Convention) -> Option<&'static str> {
    NAMES.iter().find(|entry| entry.1 == convention.0).map(|entry| entry.0)
}
