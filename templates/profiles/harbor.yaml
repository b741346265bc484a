provenOn: harbor 1.4.0-dev
components:
  core:
    path: core
    workloads: ["Deployment/{release}-harbor-core", "Deployment/{release}-core"]
    podLabels: {app: harbor, component: core, release: "{release}"}
  database:
    path: database.internal
    fields: {topologySpreadConstraints: false}
    workloads: ["StatefulSet/{release}-harbor-database", "StatefulSet/{release}-database"]
    podLabels: {app: harbor, component: database, release: "{release}"}
  exporter:
    path: exporter
    workloads: ["Deployment/{release}-harbor-exporter", "Deployment/{release}-exporter"]
    podLabels: {app: harbor, component: exporter, release: "{release}"}
  jobservice:
    path: jobservice
    workloads: ["Deployment/{release}-harbor-jobservice", "Deployment/{release}-jobservice"]
    podLabels: {app: harbor, component: jobservice, release: "{release}"}
  nginx:
    path: nginx
    workloads: ["Deployment/{release}-harbor-nginx", "Deployment/{release}-nginx"]
    podLabels: {app: harbor, component: nginx, release: "{release}"}
  portal:
    path: portal
    workloads: ["Deployment/{release}-harbor-portal", "Deployment/{release}-portal"]
    podLabels: {app: harbor, component: portal, release: "{release}"}
  redis:
    path: redis.internal
    fields: {topologySpreadConstraints: false}
    workloads: ["StatefulSet/{release}-harbor-redis", "StatefulSet/{release}-redis"]
    podLabels: {app: harbor, component: redis, release: "{release}"}
  registry:
    path: registry
    workloads: ["Deployment/{release}-harbor-registry", "Deployment/{release}-registry"]
    podLabels: {app: harbor, component: registry, release: "{release}"}
  trivy:
    path: trivy
    workloads: ["StatefulSet/{release}-harbor-trivy", "StatefulSet/{release}-trivy"]
    podLabels: {app: harbor, component: trivy, release: "{release}"}
