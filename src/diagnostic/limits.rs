//! Every limit on input, far above real use. `docs/commands.md` lists them for users.

const MIB: u64 = 1 << 20;

/// A topology, profile, template, values file or generated file.
pub const FILE_BYTES: u64 = 16 * MIB;
/// A manifest stream, a CRD bundle, a Helm render, or a Terraform plan or state.
pub const STREAM_BYTES: u64 = 512 * MIB;
/// A chart with all its subcharts, once unpacked.
pub const CHART_BYTES: u64 = 128 * MIB;
/// Levels of lists and maps in a document, and steps in a path.
pub const NESTING: usize = 128;
/// What the aliases of one YAML document may add to it.
pub const ALIAS_BYTES: u64 = 32 * MIB;
/// Instructions that one template may run.
pub const TEMPLATE_STEPS: u64 = 2_000_000;
/// Required node affinity terms of one placement, once ANDed out.
pub const AFFINITY_TERMS: usize = 1024;
/// Bad values reported for one cluster, profile or pod: each costs another pass over it.
pub const BAD_VALUES: usize = 200;

/// Applications, ApplicationSets, Kustomizations and HelmReleases that one cluster's deployment
/// leads to.
pub const DEPLOYER_OBJECTS: usize = 20_000;
/// How many of those may each lead to the next.
pub const DEPLOYER_DEPTH: usize = 64;

/// Pod templates that are judged in one object of an unknown kind.
pub const POD_TEMPLATES: usize = 200;

/// Expressions that are evaluated for one Terraform configuration. Going through a value counts by its size.
pub const HCL_STEPS: u64 = 5_000_000;

/// Expressions and references of which each needs the next.
pub const HCL_DEPTH: usize = 250;

/// Instances of the resources and modules that are read from one Terraform configuration.
pub const HCL_INSTANCES: usize = 20_000;

/// Modules of which each calls the next.
pub const HCL_MODULE_DEPTH: usize = 32;

/// Statements that are followed in one script, and bytes that are parsed or expanded for them.
pub const SCRIPT_STEPS: usize = 20_000_000;

/// A limit as messages give it: "16 MiB".
pub fn in_mib(bytes: u64) -> String {
    format!("{} MiB", bytes / MIB)
}
