//! Instruments LLVM bitcode and lowers it to the model.
