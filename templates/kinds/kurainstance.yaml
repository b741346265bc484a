apiVersion: kura.tuist.dev/v1alpha1
kind: KuraInstance
components:
  instance:
    path: spec
    fields: {affinity: false, topologySpreadConstraints: false}
    replicas: spec.replicas
