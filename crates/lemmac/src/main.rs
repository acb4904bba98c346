fn main() -> std::process::ExitCode {
    lemmac::main()
}
