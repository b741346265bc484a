provenOn: jupyterhub at commit 48ea50e3
components:
  hub:
    path: hub
    fields: &selector-only {affinity: false, topologySpreadConstraints: false}
    workloads: [Deployment/*hub]
  proxy:
    path: proxy.chp
    fields: *selector-only
    workloads: [Deployment/*proxy]
  autohttps:
    path: proxy.traefik
    fields: *selector-only
    workloads: [Deployment/*autohttps]
  user-scheduler:
    path: scheduling.userScheduler
    fields: *selector-only
    workloads: [Deployment/*user-scheduler]
  image-awaiter:
    path: prePuller.hook
    fields: *selector-only
    workloads: [Job/*hook-image-awaiter]
  # The notebook servers, and the pods that get their nodes ready for them.
  user:
    path: singleuser
    runtime: true
    fields: {tolerations: singleuser.extraTolerations, affinity: false, topologySpreadConstraints: false}
    alsoReads: [scheduling.userPods]
    workloads: [DaemonSet/*image-puller, StatefulSet/*user-placeholder]
  # Each choice that a user is offered.
  user-sizes:
    path: "singleuser.profileList[].**.kubespawner_override"
    runtime: true
    inherits: user
    fields:
      nodeSelector: "singleuser.profileList[].**.kubespawner_override.node_selector"
      affinity: false
      topologySpreadConstraints: false
