//! A progress bar on stderr, drawn only where that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::release::Progress;

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} renders  {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());

        Self(ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear))
    }
}

impl Progress for Bar {
    fn expect(&self, more: usize) {
        self.0.inc_length(more as u64);
    }

    fn step(&self, done: &str) {
        // A render that nobody expected makes the bar longer.
        let expected = self.0.length().unwrap_or_default();
        self.0.set_length(expected.max(self.0.position() + 1));

        self.0.set_message(done.to_owned());
        self.0.inc(1);
    }
}
