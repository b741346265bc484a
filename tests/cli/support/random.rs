//! Random cases that are the same in every run. `TOPOGEN_SEED` chooses other ones.

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Each step of shrinking runs the binary again, so there are few.
const SHRINK_STEPS: u32 = 100;

fn seed_from_environment() -> u64 {
    match std::env::var("TOPOGEN_SEED") {
        Ok(seed) => seed.parse().expect("TOPOGEN_SEED is a whole number"),
        Err(_) => 0,
    }
}

/// Runs `property`, which fails by panicking, on `cases` inputs. A failing input is shrunk and
/// shown. No regression file is written, since the seed gives the same input again.
#[track_caller]
pub fn check_property<S: Strategy>(cases: u32, inputs: S, property: impl Fn(S::Value)) {
    let seed = seed_from_environment();
    let mut runner = TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: SHRINK_STEPS,
        ..Config::default()
    });

    let result = runner.run(&inputs, |input| {
        property(input);
        Ok(())
    });
    if let Err(failure) = result {
        panic!("with TOPOGEN_SEED={seed}: {failure}");
    }
}

/// A generator for cases that are run in one batch, or are too slow to shrink.
pub fn rng(seed: u64) -> fastrand::Rng {
    fastrand::Rng::with_seed(seed.wrapping_add(seed_from_environment()))
}

pub fn pick<T: Clone>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}
