provenOn: kyverno at commit 111e07b
components:
  admission-controller:
    path: admissionController
    fields: {affinity: false, nodeAffinity: admissionController.nodeAffinity}
    workloads: [Deployment/kyverno-admission-controller]
    podLabels:
      app.kubernetes.io/component: admission-controller
      app.kubernetes.io/instance: "{release}"
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
  background-controller:
    path: backgroundController
    fields: {affinity: false, nodeAffinity: backgroundController.nodeAffinity}
    workloads: [Deployment/kyverno-background-controller]
    podLabels:
      app.kubernetes.io/component: background-controller
      app.kubernetes.io/instance: "{release}"
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
  cleanup-controller:
    path: cleanupController
    fields: {affinity: false, nodeAffinity: cleanupController.nodeAffinity}
    workloads: [Deployment/kyverno-cleanup-controller]
    podLabels:
      app.kubernetes.io/component: cleanup-controller
      app.kubernetes.io/instance: "{release}"
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
  migration:
    path: crds.migration
    fields:
      affinity: false
      nodeAffinity: crds.migration.nodeAffinity
      topologySpreadConstraints: false
    workloads: ["Job/{release}*-migrate-resources"]
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
  reports-controller:
    path: reportsController
    fields: {affinity: false, nodeAffinity: reportsController.nodeAffinity}
    workloads: [Deployment/kyverno-reports-controller]
    podLabels:
      app.kubernetes.io/component: reports-controller
      app.kubernetes.io/instance: "{release}"
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
  test:
    path: test
    fields: {affinity: false, topologySpreadConstraints: false}
    workloads:
      - "Pod/{release}*-admission-controller-metrics"
      - "Pod/{release}*-cleanup-controller-liveness"
      - "Pod/{release}*-cleanup-controller-metrics"
      - "Pod/{release}*-cleanup-controller-readiness"
      - "Pod/{release}*-reports-controller-metrics"
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
  webhooks-cleanup:
    path: webhooksCleanup
    fields:
      affinity: false
      nodeAffinity: webhooksCleanup.nodeAffinity
      topologySpreadConstraints: false
    workloads: ["Job/{release}*-rm-webhooks", "Job/{release}*-scale-to-zero"]
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
