provenOn: ingress-nginx 4.15.1
components:
  controller:
    path: controller
    workloads: ["Deployment/*-controller", "DaemonSet/*-controller"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/component: controller}
  admission-patch:
    path: controller.admissionWebhooks.patch
    workloads: ["Job/*-admission-create", "Job/*-admission-patch"]
    fields: {affinity: false, topologySpreadConstraints: false}
  default-backend:
    path: defaultBackend
    workloads: ["Deployment/*-defaultbackend"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/component: default-backend}
