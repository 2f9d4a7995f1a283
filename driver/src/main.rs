//! The program behind both `parcc` and `parc++`.

fn main() -> std::process::ExitCode {
    parcc::main(std::env::args_os().collect())
}
