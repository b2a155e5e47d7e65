fn main() -> std::process::ExitCode {
    paneteam::cli::main()
}
