//! From a cluster's topology to what each component of each app gets.
//!
//! 1. [`app`] and [`resource`] find each group of pods, and describe it as a [`slot`].
//! 2. [`layers`] settles which of the topology's keys apply to those pods.
//! 3. [`derive`](mod@derive) turns those keys into scheduling fields.

mod app;
mod checks;
mod context;
mod derive;
mod landing;
mod layers;
mod placed;
mod placed_app;
mod placed_resource;
mod plan;
mod predict;
mod resolver;
mod resource;
mod server_pools;
mod slot;

pub use context::template_context;
pub use derive::Selection;
pub use placed::Placed;
pub use placed_app::{HelmUse, PlacedApp, PlacedComponent};
pub use placed_resource::{Claim, Form, PlacedResource, ResourcePlacement, ResourcePods};
pub use plan::{Plan, resolve};
pub use predict::{predict, predict_for_components, unwritten_target};
