provenOn: harbor 1.4.0-dev
components:
  core:
    path: core
    workloads: ["Deployment/{release}*-core"]
    podLabels: {app: harbor, component: core, release: "{release}"}
  database:
    path: database.internal
    fields: {topologySpreadConstraints: false}
    workloads: ["StatefulSet/{release}*-database"]
    podLabels: {app: harbor, component: database, release: "{release}"}
  exporter:
    path: exporter
    workloads: ["Deployment/{release}*-exporter"]
    podLabels: {app: harbor, component: exporter, release: "{release}"}
  jobservice:
    path: jobservice
    workloads: ["Deployment/{release}*-jobservice"]
    podLabels: {app: harbor, component: jobservice, release: "{release}"}
  nginx:
    path: nginx
    workloads: ["Deployment/{release}*-nginx"]
    podLabels: {app: harbor, component: nginx, release: "{release}"}
  portal:
    path: portal
    workloads: ["Deployment/{release}*-portal"]
    podLabels: {app: harbor, component: portal, release: "{release}"}
  redis:
    path: redis.internal
    fields: {topologySpreadConstraints: false}
    workloads: ["StatefulSet/{release}*-redis"]
    podLabels: {app: harbor, component: redis, release: "{release}"}
  registry:
    path: registry
    workloads: ["Deployment/{release}*-registry"]
    podLabels: {app: harbor, component: registry, release: "{release}"}
  trivy:
    path: trivy
    workloads: ["StatefulSet/{release}*-trivy"]
    podLabels: {app: harbor, component: trivy, release: "{release}"}
