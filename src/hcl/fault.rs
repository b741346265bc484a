//! Why an expression has no value.

use crate::diagnostic::{Doubt, Findings, invalid};

pub type Outcome<T> = Result<T, Fault>;

pub enum Fault {
    /// It needs something that is not known. The expression around it is then unknown too.
    Unknown(Doubt),
    /// Terraform would refuse it, unless `try` or `can` is around it. No value is ever quoted.
    Invalid(Doubt),
    /// A cycle, a limit or a file that can't be read. It ends the evaluation.
    Fatal(Findings),
}

impl Fault {
    pub fn invalid(problem: impl Into<String>) -> Self {
        Self::Invalid(Doubt::new(problem))
    }

    pub fn past_limit(limit: &str) -> Self {
        Self::Fatal(invalid(format!("evaluating this goes past the limit of {limit}")).into())
    }
}

impl From<Findings> for Fault {
    fn from(findings: Findings) -> Self {
        Self::Fatal(findings)
    }
}
