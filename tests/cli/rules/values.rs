//! Rules about what a values file does to a chart.

use super::{Fault, OWN_VALUES, TOPOLOGY, app};
use crate::support::*;

#[test]
fn dead_value() {
    needs!("helm");
    // The same selector reaches the pod by another path, so only a sentinel can tell.
    let own_values = "controller:\n  nodeSelector: {dedicated: a}\n";
    Fault::in_apps(app("profile: plain, pool: a,", own_values))
        .fires(&["dead-value"])
        .saying("`controller.nodeSelector` reaches nothing")
        .at(OWN_VALUES, 2)
        .repaired_by(OWN_VALUES, "controller:\n  ", "");

    Fault::in_apps(app("", "nodeselector: {role: general}"))
        .fires(&["dead-value"])
        .saying("did you mean `nodeSelector`?")
        .repaired_by(OWN_VALUES, "nodeselector", "nodeSelector");

    Fault::in_apps(app("profile: plain, pool: a, mode: tolerate, valuesPrefix: sub,", ""))
        .fires(&["dead-value"])
        .saying("the generated `sub.tolerations`")
        .repaired_by(TOPOLOGY, " valuesPrefix: sub,", "");
}

#[test]
fn lost_default() {
    needs!("helm");
    let tolerations = "tolerations: [{key: spot, operator: Exists}]";
    let affinity = "affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: \
                    [{weight: 1, podAffinityTerm: {labelSelector: {}, topologyKey: zone}}]}}";
    let pod = "\
{{- include \"place\" .Values | nindent 6 }}
{{- if not .Values.affinity }}
AFFINITY
{{- end }}";
    let template = deployment(&pod.replace("AFFINITY", affinity));
    let profile = "templates/profiles/p.yaml";
    let repo = app("profile: p, pool: [a, b],", "")
        .with_chart("x", tolerations, &template)
        .with(profile, "components: {web: {path: .}}");

    let with_defaults = format!("path: ., defaults: {{{tolerations}, {affinity}}}");
    Fault::in_apps(repo)
        .fires(&["lost-default"])
        .saying("the toleration spot")
        .saying("pod anti-affinity over zone")
        .repaired_by(profile, "path: .", &with_defaults);
}
