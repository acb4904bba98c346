"""lemmac in this process, through its C library."""

import ctypes
import os

from tinygrad.device import CompileError, Compiler


class LibraryCompiler(Compiler):
    """Starts no process for a kernel. The variable LEMMAC_LIBRARY names the library, or else the loader finds it."""

    def __init__(self, arch: str) -> None:
        super().__init__()
        options = [b"triple=amdgcn-amd-amdhsa", f"cpu={arch}".encode(), b"features=+cumode", None]
        self.options = (ctypes.c_char_p * len(options))(*options)
        self.library = ctypes.CDLL(os.environ.get("LEMMAC_LIBRARY", "liblemmac_c.so"))
        self.library.lemmac_compile.restype = self.library.lemmac_output.restype = ctypes.c_void_p
        self.library.lemmac_messages.restype = ctypes.c_char_p

    def compile(self, src: str) -> bytes:
        source, size = src.encode(), ctypes.c_size_t()
        result = ctypes.c_void_p(self.library.lemmac_compile(source, ctypes.c_size_t(len(source)), self.options))
        try:
            output = self.library.lemmac_output(result, ctypes.byref(size))
            if output is None:
                raise CompileError(self.library.lemmac_messages(result).decode())
            return ctypes.string_at(output, size.value)
        finally:
            self.library.lemmac_free(result)
