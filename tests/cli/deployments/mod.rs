//! `verify` on the deployment itself: Argo CD, Flux and rendered manifests.
