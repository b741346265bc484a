# Stands in for the submodule gke-node-pool of terraform-google-modules/kubernetes-engine. Its arguments
# have the shape of the resource's.

variable "cluster" {}
variable "name" { default = null }
variable "name_prefix" { default = null }
variable "location" { default = null }
variable "node_locations" { default = null }
variable "node_count" { default = null }
variable "max_pods_per_node" { default = null }
variable "autoscaling" { default = { min_node_count = 1, max_node_count = 100 } }
variable "node_config" { default = { machine_type = "e2-medium" } }

resource "google_container_node_pool" "main" {
  cluster           = var.cluster
  name              = var.name
  name_prefix       = var.name_prefix
  location          = var.location
  node_locations    = var.node_locations
  node_count        = var.node_count
  max_pods_per_node = var.max_pods_per_node
  autoscaling       = var.autoscaling
  node_config       = var.node_config
}
