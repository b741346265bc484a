apiVersion: fluentbit.fluent.io/v1alpha2
kind: FluentBit
components:
  fluent-bit:
    path: spec
    fields: {topologySpreadConstraints: false}
    daemonSet: true
