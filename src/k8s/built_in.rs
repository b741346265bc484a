//! The kinds that an API server has without any CRD.

/// Each stable API version, the minor version of Kubernetes that brought it, and its kinds.
const APIS: [(&str, u64, &str); 26] = [
    (
        "v1",
        0,
        "Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node \
         PersistentVolume PersistentVolumeClaim Pod PodTemplate ReplicationController \
         ResourceQuota Secret Service ServiceAccount",
    ),
    (
        "admissionregistration.k8s.io/v1",
        16,
        "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
    ),
    (
        "admissionregistration.k8s.io/v1",
        30,
        "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
    ),
    ("apiextensions.k8s.io/v1", 16, "CustomResourceDefinition"),
    ("apiregistration.k8s.io/v1", 10, "APIService"),
    ("apps/v1", 9, "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"),
    ("authentication.k8s.io/v1", 6, "TokenReview"),
    ("authentication.k8s.io/v1", 28, "SelfSubjectReview"),
    (
        "authorization.k8s.io/v1",
        6,
        "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview \
         SubjectAccessReview",
    ),
    ("autoscaling/v1", 2, "HorizontalPodAutoscaler"),
    ("autoscaling/v2", 23, "HorizontalPodAutoscaler"),
    ("batch/v1", 21, "CronJob Job"),
    ("certificates.k8s.io/v1", 19, "CertificateSigningRequest"),
    ("coordination.k8s.io/v1", 14, "Lease"),
    ("discovery.k8s.io/v1", 21, "EndpointSlice"),
    ("events.k8s.io/v1", 19, "Event"),
    ("flowcontrol.apiserver.k8s.io/v1", 29, "FlowSchema PriorityLevelConfiguration"),
    ("networking.k8s.io/v1", 19, "Ingress IngressClass NetworkPolicy"),
    ("networking.k8s.io/v1", 33, "IPAddress ServiceCIDR"),
    ("node.k8s.io/v1", 20, "RuntimeClass"),
    ("policy/v1", 21, "PodDisruptionBudget"),
    ("rbac.authorization.k8s.io/v1", 8, "ClusterRole ClusterRoleBinding Role RoleBinding"),
    ("resource.k8s.io/v1", 34, "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"),
    ("scheduling.k8s.io/v1", 14, "PriorityClass"),
    ("storage.k8s.io/v1", 24, "CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment"),
    ("storage.k8s.io/v1", 34, "VolumeAttributesClass"),
];

pub fn has_group(group: &str) -> bool {
    APIS.iter().any(|(api_version, ..)| super::manifest::group(api_version) == group)
}

/// Each kind of a Kubernetes version such as `v1.34.2`, as `apps/v1/Deployment`. Without a version,
/// all.
pub fn kinds(kube_version: Option<&str>) -> Vec<String> {
    let minor = kube_version.and_then(minor_of).unwrap_or(u64::MAX);

    let mut all = Vec::new();
    for (api_version, since, kinds) in APIS {
        if since <= minor {
            all.extend(kinds.split(' ').map(|kind| format!("{api_version}/{kind}")));
        }
    }
    all
}

fn minor_of(version: &str) -> Option<u64> {
    version.split(['.', '-', '+']).nth(1)?.parse().ok()
}
