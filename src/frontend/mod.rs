//! The command line, and the front ends that it starts.

mod convert;
mod doctor;
pub mod examples;
mod homework;
mod install;
mod jupyter;
mod lab;
mod repl;
mod report;
mod runner;
mod rust;
mod terminal;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::base::{Result, limits, parallel};
use crate::script::syntax::Sources;

/// Statistical genetics as a small scripting language. With no command, it opens the REPL.
#[derive(Parser)]
#[command(name = "punnett", version)]
struct Arguments {
    /// The most threads to use [default: one for each core]
    #[arg(long, global = true, env = "PUNNETT_THREADS", value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The most memory to use, in GB
    #[arg(long, global = true, env = "PUNNETT_MEMORY_GB", value_name = "GB", default_value_t = limits::DEFAULT_MEMORY_GB, value_parser = gigabytes)]
    memory: f64,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Open JupyterLab with the kernel ready
    Lab(lab::Options),
    /// Register the kernel with Jupyter
    Install(install::Options),
    /// Find out why Jupyter does not start the kernel
    Doctor,
    /// Print a script that makes a shell complete these commands
    Completions { shell: clap_complete::Shell },
    /// Run a script or a notebook
    Run {
        /// The file, or `-` for standard input
        file: PathBuf,
        #[command(flatten)]
        options: runner::Options,
    },
    /// Run some code and print its value
    Eval {
        #[arg(allow_hyphen_values = true)]
        code: String,
        #[command(flatten)]
        options: runner::Options,
    },
    /// Turn a script into a notebook, or a notebook into a script
    Convert(convert::Options),
    /// List the lessons, or copy them into a folder as scripts and notebooks
    Examples { folder: Option<PathBuf> },
    /// Check, build, hand in and grade assignments
    #[command(subcommand)]
    Homework(homework::Command),
    /// Serve a Jupyter client
    #[command(hide = true)]
    Kernel {
        connection_file: PathBuf,
        /// Some clients add arguments that are meant for other kernels
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        ignored: Vec<String>,
    },
}

fn gigabytes(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|size| (0.05..1e6).contains(size)).ok_or("expected a number of gigabytes, 0.05 or more")
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "punnett", &mut script);
    terminal::print(&String::from_utf8_lossy(&script))
}

pub fn main() -> ExitCode {
    // evcxr runs cells, and its compiler, through this same executable.
    #[cfg(feature = "rust-cells")]
    evcxr::runtime_hook();
    let Arguments { threads, memory, command } = Arguments::parse();
    parallel::cap_threads(threads.map_or(0, NonZeroUsize::get));
    limits::set_memory_budget(memory);
    let done = |outcome: Result<()>| outcome.map(|()| ExitCode::SUCCESS);
    let outcome = match command {
        None => repl::start(),
        Some(Command::Run { file, options }) => runner::run_file(&file, &options),
        Some(Command::Eval { code, options }) => runner::evaluate(&code, &options),
        Some(Command::Lab(options)) => lab::open(&options, threads, memory),
        Some(Command::Install(options)) => done(install::install(&options)),
        Some(Command::Doctor) => done(doctor::examine()),
        Some(Command::Completions { shell }) => done(completions(shell)),
        Some(Command::Convert(options)) => done(convert::convert(&options)),
        Some(Command::Examples { folder }) => done(examples::list_or_copy(folder.as_deref())),
        Some(Command::Homework(command)) => done(homework::run(command)),
        Some(Command::Kernel { connection_file, .. }) => done(jupyter::serve(&connection_file)),
    };
    outcome.unwrap_or_else(|error| terminal::fail(&error, |colored| Sources::default().render(&error, colored)))
}
