#[global_allocator]
static ALLOCATOR: punnett::base::limits::CountingAllocator = punnett::base::limits::CountingAllocator;

fn main() -> std::process::ExitCode {
    punnett::frontend::main()
}
