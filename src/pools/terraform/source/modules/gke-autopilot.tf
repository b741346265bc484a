# Stands in for the Autopilot submodules of terraform-google-modules/kubernetes-engine.

variable "name" {}

resource "google_container_cluster" "primary" {
  name             = var.name
  enable_autopilot = true
}

output "name" { value = var.name }
output "cluster_name" { value = var.name }
