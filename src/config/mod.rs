//! What users write: settings, topologies, profiles, kinds and waivers.

pub mod crds;
pub mod library;
pub mod pattern;
pub mod placeholders;
pub mod repository;
pub mod settings;
pub mod sources;
pub mod topology;
pub mod waiver;
