# Tolerations from operator v1.90, a selector and affinity from v1.98: list the CRD under `crds`.
apiVersion: tailscale.com/v1alpha1
kind: DNSConfig
components:
  nameserver:
    path: spec.nameserver.pod
    fields: {topologySpreadConstraints: false}
    replicas: spec.nameserver.replicas
