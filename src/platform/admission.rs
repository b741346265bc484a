//! A platform's answer to a new pod, before the scheduler sees it.

use std::borrow::Cow;

use super::group::NodeGroup;

/// What admission does with a pod.
pub enum Admission<'a> {
    /// The groups that the pod can be offered, with any that the platform would make for it.
    Admitted(Cow<'a, [NodeGroup]>),
    Rejected {
        reason: String,
        /// The key of the selector or toleration at fault.
        key: String,
        remedy: String,
    },
    /// topogen can't tell, for the reason given.
    Unknown(String),
}
