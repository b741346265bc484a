//! Waiting for another process by looking at it, and never for a fixed time.

use std::time::{Duration, Instant};

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(180);

pub struct GaveUp;

pub fn poll(mut is_done: impl FnMut() -> bool) -> Result<(), GaveUp> {
    let started = Instant::now();
    while !is_done() {
        if started.elapsed() > PATIENCE {
            return Err(GaveUp);
        }
        // Most waits are short, and a long one should not keep a core busy.
        std::thread::sleep(
            (started.elapsed() / 2).clamp(Duration::from_millis(1), Duration::from_millis(50)),
        );
    }
    Ok(())
}

#[track_caller]
pub fn wait_until(what: &str, is_done: impl FnMut() -> bool) {
    assert!(poll(is_done).is_ok(), "gave up waiting until {what}");
}
