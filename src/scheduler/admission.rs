//! Whether a pod gets as far as the scheduler.

use super::admitted_pod::AdmittedPod;
use crate::platform::{Refusal, Rejection};

pub type AdmissionResult<'a> = Result<AdmittedPod<'a>, NotAdmitted>;

/// Why a pod does not get as far as the scheduler.
pub enum NotAdmitted {
    /// The API server refuses its fields. `Pods::faults` says why.
    Invalid,
    /// Its RuntimeClass gives this key of its selector another value.
    Conflict { key: String },
    /// The platform refuses it.
    Rejected(Rejection),
    /// The platform refuses it, unless a setting that topogen can't see lets it in.
    LikelyRejected(Rejection),
    /// A rule of its namespace refuses it.
    Refused { reason: String, remedy: String },
    /// Why there is no telling where it goes.
    Unknown(String),
}

impl From<Refusal> for NotAdmitted {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Sure(rejection) => Self::Rejected(rejection),
            Refusal::Likely(rejection) => Self::LikelyRejected(rejection),
            Refusal::Unknown(reason) => Self::Unknown(reason),
        }
    }
}
