apiVersion: argoproj.io/v1alpha1
kind: Rollout
components:
  # With `workloadRef` the pods are a Deployment's.
  pods: {path: spec.template.spec, when: spec.template, replicas: spec.replicas}
