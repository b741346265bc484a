# A cluster that Flux deploys to. `deliver: flux` writes a patch, which beats a release's inline values.
platform: aks

deploy:
  - flux: examples/flux/clusters/{cluster}

pools:
  system: {}
  spot: {spot: true}

apps:
  web: {profile: plain, pool: spot, deliver: flux}
