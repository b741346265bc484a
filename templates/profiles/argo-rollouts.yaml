provenOn: argo-rollouts 2.41.0
components:
  controller:
    path: controller
    workloads: ["Deployment/{release}-argo-rollouts", "Deployment/{release}"]
    podLabels:
      app.kubernetes.io/component: rollouts-controller
      app.kubernetes.io/instance: "{release}"
      app.kubernetes.io/name: argo-rollouts
  dashboard:
    path: dashboard
    workloads: ["Deployment/{release}*-dashboard"]
    podLabels:
      app.kubernetes.io/component: rollouts-dashboard
      app.kubernetes.io/instance: "{release}"
      app.kubernetes.io/name: argo-rollouts
