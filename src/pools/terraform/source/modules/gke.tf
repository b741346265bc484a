# Stands in for terraform-google-modules/kubernetes-engine, and for its submodules of Standard clusters.
# `local.variant` is the submodule's name.

variable "name" {}
variable "project_id" { default = null }
variable "regional" { default = true }
variable "region" { default = null }
variable "zones" { default = [] }
variable "remove_default_node_pool" { default = false }
variable "initial_node_count" { default = 0 }
variable "default_max_pods_per_node" { default = 110 }
variable "cluster_autoscaling" { default = { enabled = false } }
variable "sandbox_enabled" { default = false }

variable "node_pools" { default = [{ name = "default-node-pool" }] }
variable "windows_node_pools" { default = [] }
variable "node_pools_labels" { default = {} }
variable "node_pools_taints" { default = {} }

locals {
  is_safer          = startswith(local.variant, "safer-cluster")
  has_random_suffix = endswith(local.variant, "update-variant")

  pools = merge(
    { for pool in var.node_pools : pool.name => pool },
    { for pool in var.windows_node_pools : pool.name => merge({ image_type = "WINDOWS_LTSC_CONTAINERD" }, pool) },
  )
  first_pool = try(var.node_pools[0], {})
}

resource "google_container_cluster" "primary" {
  name                      = var.name
  project                   = var.project_id
  location                  = var.regional ? var.region : var.zones[0]
  node_locations            = var.zones
  remove_default_node_pool  = var.remove_default_node_pool || local.is_safer
  default_max_pods_per_node = var.default_max_pods_per_node

  cluster_autoscaling {
    enabled = var.cluster_autoscaling.enabled
  }

  node_pool {
    name               = "default-pool"
    initial_node_count = var.initial_node_count

    node_config {
      machine_type = lookup(local.first_pool, "machine_type", "e2-medium")
    }
  }
}

resource "google_container_node_pool" "pools" {
  for_each = local.pools

  cluster           = google_container_cluster.primary.id
  name              = local.has_random_suffix ? null : each.key
  name_prefix       = local.has_random_suffix ? "${each.key}-" : null
  node_locations    = compact(split(",", lookup(each.value, "node_locations", "")))
  node_count        = lookup(each.value, "node_count", 1)
  max_pods_per_node = lookup(each.value, "max_pods_per_node", null)

  dynamic "autoscaling" {
    for_each = lookup(each.value, "autoscaling", true) ? [1] : []
    content {
      min_node_count       = lookup(each.value, "min_count", 1)
      max_node_count       = lookup(each.value, "max_count", 100)
      total_min_node_count = lookup(each.value, "total_min_count", null)
      total_max_node_count = lookup(each.value, "total_max_count", null)
    }
  }

  node_config {
    machine_type = lookup(each.value, "machine_type", "e2-medium")
    image_type   = lookup(each.value, "image_type", "COS_CONTAINERD")
    spot         = lookup(each.value, "spot", false)
    preemptible  = lookup(each.value, "preemptible", false)

    disk_size_gb     = lookup(each.value, "disk_size_gb", 100)
    disk_type        = lookup(each.value, "disk_type", "pd-standard")
    local_ssd_count  = lookup(each.value, "local_ssd_count", 0)
    min_cpu_platform = lookup(each.value, "min_cpu_platform", "")
    service_account  = lookup(each.value, "service_account", null)

    labels = merge(
      try(var.node_pools_labels.default_values.cluster_name, true) ? { cluster_name = var.name } : {},
      try(var.node_pools_labels.default_values.node_pool, true) ? { node_pool = each.key } : {},
      lookup(var.node_pools_labels, "all", {}),
      lookup(var.node_pools_labels, each.key, {}),
    )

    dynamic "taint" {
      for_each = concat(lookup(var.node_pools_taints, "all", []), lookup(var.node_pools_taints, each.key, []))
      content {
        key    = taint.value.key
        value  = taint.value.value
        effect = taint.value.effect
      }
    }

    dynamic "guest_accelerator" {
      for_each = lookup(each.value, "accelerator_count", 0) > 0 ? [1] : []
      content {
        type               = lookup(each.value, "accelerator_type", "")
        count              = each.value.accelerator_count
        gpu_partition_size = lookup(each.value, "gpu_partition_size", null)
        gpu_sharing_config = lookup(each.value, "gpu_sharing_strategy", null)
      }
    }

    dynamic "sandbox_config" {
      for_each = lookup(each.value, "sandbox_enabled", var.sandbox_enabled) ? [1] : []
      content {
        sandbox_type = "gvisor"
      }
    }
  }
}

output "name" { value = google_container_cluster.primary.name }
output "cluster_id" { value = google_container_cluster.primary.id }
output "location" { value = google_container_cluster.primary.location }
