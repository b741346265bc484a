//! What a test needs from its machine, and how it is skipped without that.

use std::io::Write;
use std::path::PathBuf;

/// Ends the test, saying so, unless these programs are on PATH. In CI that is a failure.
macro_rules! needs {
    ($($program:literal),*) => {$(
        if !$crate::support::is_installed($program) {
            $crate::support::skip_or_fail_in_ci(concat!($program, " is not on PATH"));
            return;
        }
    )*};
}

pub fn is_installed(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap();
    std::env::split_paths(&path).any(|folder| folder.join(program).is_file())
}

/// The folder that an environment variable names, if it is set.
pub fn folder_from(variable: &str) -> Option<PathBuf> {
    let folder = std::env::var_os(variable)?;
    Some(std::path::absolute(folder).unwrap())
}

/// Says that the current test is skipped, and why.
pub fn skip(why: &str) {
    let thread = std::thread::current();
    let line = format!("SKIPPED {}: {why}\n", thread.name().unwrap_or_default());
    // The test harness would hide `eprintln!`.
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// Skips a test for lack of something that `.ci/run` provides. With `CI=true` it fails the test.
#[track_caller]
pub fn skip_or_fail_in_ci(why: &str) {
    let is_ci = std::env::var("CI").as_deref() == Ok("true");
    assert!(!is_ci, "CI must run this test, but {why}");
    skip(why);
}

/// The Helm on PATH, and Helm 3 where `TOPOGEN_HELM3` names it.
pub fn helms() -> Vec<String> {
    let mut helms = vec!["helm".to_owned()];
    if let Ok(helm3) = std::env::var("TOPOGEN_HELM3") {
        helms.push(helm3);
    }
    helms
}
