apiVersion: projectcontour.io/v1alpha1
kind: ContourDeployment
components:
  contour:
    path: spec.contour.nodePlacement
    fields: &selector-only {affinity: false, topologySpreadConstraints: false}
  envoy:
    path: spec.envoy.nodePlacement
    fields: *selector-only
