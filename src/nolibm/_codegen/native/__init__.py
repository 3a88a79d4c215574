"""Machine code ahead of time, through LLVM and with no outside linker: objects, flat blobs, WebAssembly and PTX."""
