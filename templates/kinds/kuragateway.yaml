apiVersion: kura.tuist.dev/v1alpha1
kind: KuraGateway
components:
  gateway:
    path: spec
    fields: {affinity: false, topologySpreadConstraints: false}
    replicas: spec.replicas
    hostNetwork: spec.hostNetwork
    hostPorts: [80, 443]
