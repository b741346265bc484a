//! Runs one program to its end, within a time limit, and leaves no child behind.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::diagnostic::limits;
use crate::source::interrupt::{self, is_interrupted};

/// How long stderr may stay open once a program has ended. After that, a child of it holds the
/// pipe.
const STDERR_GRACE: Duration = Duration::from_millis(500);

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

/// Ctrl-C ends the program, and the command then fails.
pub fn run(command: &mut Command, input: &[u8], limit: Duration) -> Result<Finished, Stopped> {
    let _protection = interrupt::protect();
    if is_interrupted() { Err(Stopped::Interrupted) } else { supervise(command, input, limit) }
}

fn supervise(command: &mut Command, input: &[u8], limit: Duration) -> Result<Finished, Stopped> {
    // A group of its own, so that a wrapper script's children end with it.
    command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(Stopped::NotStarted)?;

    let group = Pid::from_child(&child);

    // No thread is joined: a process that has left the group can hold a pipe open for ever.
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_vec();
        thread::spawn(move || stdin.write_all(&input));
    }
    let (chunk_sender, stderr_chunks) = mpsc::channel();
    if let Some(stderr) = child.stderr.take() {
        thread::spawn(move || send_chunks(stderr.take(limits::FILE_BYTES), &chunk_sender));
    }
    let (exit_sender, exit) = mpsc::channel();
    thread::spawn(move || exit_sender.send(read_to_exit(child)));

    let ended = wait(&exit, limit).inspect_err(|_| kill(group))?;
    let (status, stdout) = ended?;
    Ok(Finished { status, stdout, stderr: collect_stderr(&stderr_chunks, group) })
}

/// Passes on what a pipe gives as it comes, so that it can be had before the pipe closes.
fn send_chunks(pipe: impl Read, sender: &mpsc::Sender<Vec<u8>>) {
    let mut pipe = BufReader::new(pipe);

    while let Ok(chunk) = pipe.fill_buf() {
        let length = chunk.len();
        if length == 0 || sender.send(chunk.to_vec()).is_err() {
            return;
        }
        pipe.consume(length);
    }
}

/// The stderr of a program that has ended. Children of it that keep the pipe open are ended too.
fn collect_stderr(chunks: &mpsc::Receiver<Vec<u8>>, group: Pid) -> Vec<u8> {
    let deadline = Instant::now() + STDERR_GRACE;
    let mut stderr = Vec::new();

    loop {
        match chunks.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(chunk) => stderr.extend(chunk),
            Err(RecvTimeoutError::Disconnected) => return stderr,
            Err(RecvTimeoutError::Timeout) => {
                kill(group);
                return stderr;
            }
        }
    }
}

/// Reads all of a child's stdout, and then its status.
fn read_to_exit(mut child: Child) -> Result<(ExitStatus, Vec<u8>), Stopped> {
    let stdout = drain(child.stdout.take(), limits::STREAM_BYTES + 1);

    let is_too_much = stdout.len() as u64 > limits::STREAM_BYTES;
    if is_too_much {
        kill(Pid::from_child(&child));
    }

    let status = child.wait().map_err(Stopped::NotStarted)?;
    if is_too_much { Err(Stopped::TooMuchOutput) } else { Ok((status, stdout)) }
}

/// Waits for a message, unless Ctrl-C or the limit comes first.
fn wait<T>(receiver: &mpsc::Receiver<T>, limit: Duration) -> Result<T, Stopped> {
    let started = Instant::now();
    loop {
        if let Ok(message) = receiver.recv_timeout(Duration::from_millis(50)) {
            return Ok(message);
        }
        if is_interrupted() {
            return Err(Stopped::Interrupted);
        }
        if started.elapsed() > limit {
            return Err(Stopped::TimedOut);
        }
    }
}

fn kill(group: Pid) {
    // It may have ended by itself.
    _ = kill_process_group(group, Signal::KILL);
}

fn drain(pipe: Option<impl Read>, limit: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        // A pipe that breaks shows in the exit status.
        _ = pipe.take(limit).read_to_end(&mut bytes);
    }
    bytes
}
