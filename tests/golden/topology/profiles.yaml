# Every built-in profile, on several pools and spread, so that each of its paths and defaults is pinned.
platform: gke
pools:
  a: {labels: {dedicated: a}, taints: ["dedicated=a:NoSchedule", "drain:NoExecute"]}
  b: {labels: {dedicated: 010}, taints: ["dedicated=010:PreferNoSchedule"], arch: arm64}
apps:
  argo-cd: {profile: argo-cd, pool: [a, b], spread: [zone]}
  argo-rollouts: {profile: argo-rollouts, pool: [a, b], spread: [zone]}
  aws-load-balancer-controller: {profile: aws-load-balancer-controller, pool: [a, b], spread: [zone]}
  bitnami-external-dns: {profile: bitnami-external-dns, pool: [a, b], spread: [zone]}
  bitnami-redis: {profile: bitnami-redis, pool: [a, b], spread: [zone]}
  cert-manager: {profile: cert-manager, pool: [a, b], spread: [zone]}
  cloudnative-pg: {profile: cloudnative-pg, pool: [a, b], spread: [zone]}
  contour: {profile: contour, pool: [a, b], spread: [zone]}
  datadog: {profile: datadog, pool: [a, b], spread: [zone]}
  external-secrets: {profile: external-secrets, pool: [a, b], spread: [zone]}
  fluent-bit: {profile: fluent-bit}
  grafana: {profile: grafana, pool: [a, b], spread: [zone]}
  harbor: {profile: harbor, pool: [a, b], spread: [zone]}
  ingress-nginx: {profile: ingress-nginx, pool: [a, b], spread: [zone]}
  jupyterhub: {profile: jupyterhub, pool: a}
  keda: {profile: keda, pool: [a, b], spread: [zone]}
  kube-prometheus-stack: {profile: kube-prometheus-stack, pool: [a, b], spread: [zone]}
  kyverno: {profile: kyverno, pool: [a, b], spread: [zone]}
  longhorn: {profile: longhorn, pool: a}
  plain: {profile: plain, pool: [a, b], spread: [zone]}
  prometheus-blackbox-exporter: {profile: prometheus-blackbox-exporter, pool: [a, b], spread: [zone]}
  prometheus-node-exporter: {profile: prometheus-node-exporter}
  vault: {profile: vault, pool: [a, b], spread: [zone]}
  one-pool: {profile: argo-cd, pool: b, valuesPrefix: argo-cd}
