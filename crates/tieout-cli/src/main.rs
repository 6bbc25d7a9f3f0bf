fn main() -> std::process::ExitCode {
    tieout_cli::run(std::env::args_os()).into()
}
