# Stands in for Azure/aks, versions 7 to 11. Where an argument was renamed, both names are taken.

variable "cluster_name" { default = null }
variable "prefix" { default = "" }
variable "location" { default = null }
variable "enable_auto_scaling" { default = false }
variable "auto_scaling_enabled" { default = false }
variable "only_critical_addons_enabled" { default = null }

variable "agents_pool_name" { default = "nodepool" }
variable "agents_size" { default = "Standard_D2s_v3" }
variable "agents_count" { default = 2 }
variable "agents_min_count" { default = null }
variable "agents_max_count" { default = null }
variable "agents_max_pods" { default = null }
variable "agents_availability_zones" { default = null }
variable "agents_labels" { default = {} }
variable "agents_taints" { default = null }

variable "node_pools" { default = {} }

resource "azurerm_kubernetes_cluster" "main" {
  name     = var.cluster_name == null ? trim("${var.prefix}-aks", "-") : var.cluster_name
  location = var.location

  default_node_pool {
    name                         = var.agents_pool_name
    vm_size                      = var.agents_size
    auto_scaling_enabled         = var.auto_scaling_enabled || var.enable_auto_scaling
    node_count                   = var.agents_count
    min_count                    = var.agents_min_count
    max_count                    = var.agents_max_count
    max_pods                     = var.agents_max_pods
    zones                        = var.agents_availability_zones
    node_labels                  = var.agents_labels
    node_taints                  = var.agents_taints
    only_critical_addons_enabled = var.only_critical_addons_enabled
  }
}

resource "azurerm_kubernetes_cluster_node_pool" "node_pool" {
  for_each = var.node_pools

  kubernetes_cluster_id = azurerm_kubernetes_cluster.main.id
  name                  = try(each.value.create_before_destroy, true) == false ? each.value.name : "${each.value.name}${uuid()}"
  vm_size               = each.value.vm_size
  auto_scaling_enabled  = try(each.value.auto_scaling_enabled, each.value.enable_auto_scaling, null)
  node_count            = try(each.value.node_count, null)
  min_count             = try(each.value.min_count, null)
  max_count             = try(each.value.max_count, null)
  max_pods              = try(each.value.max_pods, null)
  zones                 = try(each.value.zones, null)
  mode                  = try(each.value.mode, null)
  priority              = try(each.value.priority, null)
  os_type               = try(each.value.os_type, null)
  gpu_instance          = try(each.value.gpu_instance, null)
  node_labels           = try(each.value.node_labels, null)
  node_taints           = try(each.value.node_taints, null)
}

output "aks_id" { value = azurerm_kubernetes_cluster.main.id }
output "aks_name" { value = azurerm_kubernetes_cluster.main.name }
