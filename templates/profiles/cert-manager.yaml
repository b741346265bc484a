provenOn: cert-manager at commit 2d0d7f7
components:
  controller:
    path: .
    workloads: ["Deployment/*"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/component: controller}
  webhook:
    path: webhook
    workloads: ["Deployment/*-webhook"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/component: webhook}
  cainjector:
    path: cainjector
    workloads: ["Deployment/*-cainjector"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/component: cainjector}
  startupapicheck:
    path: startupapicheck
    workloads: ["Job/*-startupapicheck"]
    fields: {topologySpreadConstraints: false}
