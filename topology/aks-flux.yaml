# A cluster that Terraform makes and Flux deploys to.
# `deliver: flux` writes a patch, which beats a release's inline values.
deploy:
  - flux: examples/flux/clusters/{cluster}

poolsFrom:
  - terraform: examples/terraform
    varFiles: ["examples/terraform/{cluster}.tfvars"]

apps:
  web: {profile: plain, pool: spot, deliver: flux}
