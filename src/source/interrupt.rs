//! Ctrl-C, and the other signals that ask a program to end.
//!
//! Until there is a child, a temporary file or a write to look after, a signal just ends topogen.
//! From then on it is only noted, and the command fails at its next step. A second signal ends
//! topogen at once, unless it is in a protected step.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// A shell's code for a program that Ctrl-C has ended.
const EXIT_CODE: i32 = 130;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static PROTECTED_STEPS: Mutex<usize> = Mutex::new(0);

/// While one exists, no signal ends topogen.
pub struct Protection(());

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

pub fn catch() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| _ = ctrlc::set_handler(on_signal));
}

pub fn protect() -> Protection {
    catch();
    *protected_steps() += 1;
    Protection(())
}

impl Drop for Protection {
    fn drop(&mut self) {
        *protected_steps() -= 1;
    }
}

fn on_signal() {
    // The lock is held to the exit, so that no step starts in between.
    let steps = protected_steps();
    let is_second = INTERRUPTED.swap(true, SeqCst);
    if is_second && *steps == 0 {
        std::process::exit(EXIT_CODE);
    }
}

fn protected_steps() -> MutexGuard<'static, usize> {
    PROTECTED_STEPS.lock().unwrap_or_else(PoisonError::into_inner)
}
