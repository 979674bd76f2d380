// musl's allocator is several times slower on rows and JSON; this one also serves SQLite.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    opencode_janitor::main()
}
