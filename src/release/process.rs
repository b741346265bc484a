//! Runs one program to its end, within a time limit, and leaves no child behind.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Once, mpsc};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::diagnostic::limits;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static RUNNING: AtomicUsize = AtomicUsize::new(0);

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

pub enum Stopped {
    NotStarted(io::Error),
    Interrupted,
    TimedOut,
    TooMuchOutput,
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

/// Ctrl-C ends the children, and the command then fails. A second one ends topogen itself.
fn handle_signals() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        _ = ctrlc::set_handler(|| {
            let is_second = INTERRUPTED.swap(true, SeqCst);
            if is_second && RUNNING.load(SeqCst) == 0 {
                std::process::exit(130);
            }
        });
    });
}

pub fn run(command: &mut Command, input: &[u8], limit: Duration) -> Result<Finished, Stopped> {
    handle_signals();
    RUNNING.fetch_add(1, SeqCst);
    let result =
        if is_interrupted() { Err(Stopped::Interrupted) } else { supervise(command, input, limit) };
    RUNNING.fetch_sub(1, SeqCst);
    result
}

fn supervise(command: &mut Command, input: &[u8], limit: Duration) -> Result<Finished, Stopped> {
    // A group of its own, so that a wrapper script's children end with it.
    command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(Stopped::NotStarted)?;
    let (group, started) = (Pid::from_child(&child), Instant::now());
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let kill = || _ = kill_process_group(group, Signal::KILL);
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
        let stderr = scope.spawn(move || drain(stderr, limits::FILE_BYTES));
        let (sender, ended) = mpsc::channel();
        scope.spawn(move || {
            let stdout = drain(stdout, limits::STREAM_BYTES + 1);
            let is_too_much = stdout.len() as u64 > limits::STREAM_BYTES;
            if is_too_much {
                kill();
            }
            let status = child.wait().map_err(Stopped::NotStarted);
            sender.send(if is_too_much {
                Err(Stopped::TooMuchOutput)
            } else {
                status.map(|status| (status, stdout))
            })
        });
        let (status, stdout) = loop {
            let stopped = match ended.recv_timeout(Duration::from_millis(50)) {
                Ok(ended) => break ended?,
                Err(_) if is_interrupted() => Stopped::Interrupted,
                Err(_) if started.elapsed() > limit => Stopped::TimedOut,
                Err(_) => continue,
            };
            kill();
            return Err(stopped);
        };
        Ok(Finished { status, stdout, stderr: stderr.join().unwrap_or_default() })
    })
}

fn drain(pipe: Option<impl Read>, limit: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    // A pipe that breaks shows in the exit status.
    _ = pipe.map(|pipe| pipe.take(limit).read_to_end(&mut bytes));
    bytes
}
