# Stands in for the submodule eks-managed-node-group of terraform-aws-modules/eks.

variable "cluster_name" { default = null }
variable "name" { default = "" }
variable "ami_type" { default = null }
variable "capacity_type" { default = null }
variable "instance_types" { default = null }
variable "labels" { default = null }
variable "subnet_ids" { default = null }
variable "ami_release_version" { default = null }

variable "create" {
  default  = true
  nullable = false
}
variable "use_name_prefix" {
  default  = true
  nullable = false
}
variable "min_size" {
  default  = 1
  nullable = false
}
variable "max_size" {
  default  = 3
  nullable = false
}
variable "ami_id" {
  default  = ""
  nullable = false
}
variable "taints" {
  default  = {}
  nullable = false
}
variable "launch_template_id" {
  default  = ""
  nullable = false
}
variable "bootstrap_extra_args" {
  default  = ""
  nullable = false
}
variable "pre_bootstrap_user_data" {
  default  = ""
  nullable = false
}
variable "cloudinit_pre_nodeadm" {
  default  = []
  nullable = false
}
variable "cloudinit_post_nodeadm" {
  default  = []
  nullable = false
}

resource "aws_launch_template" "this" {
  user_data = base64encode(join("\n", concat(
    ["[settings.kubernetes]", var.bootstrap_extra_args, var.pre_bootstrap_user_data],
    var.cloudinit_pre_nodeadm[*].content,
    var.cloudinit_post_nodeadm[*].content,
  )))
}

resource "aws_eks_node_group" "this" {
  count = var.create ? 1 : 0

  cluster_name           = var.cluster_name
  node_group_name        = var.use_name_prefix ? null : var.name
  node_group_name_prefix = var.use_name_prefix ? "${var.name}-" : null
  ami_type               = var.ami_id == "" ? coalesce(var.ami_type, "AL2023_x86_64_STANDARD") : "CUSTOM"
  capacity_type          = var.capacity_type
  instance_types         = var.instance_types
  labels                 = var.labels
  subnet_ids             = var.subnet_ids
  release_version        = var.ami_release_version

  scaling_config {
    min_size = var.min_size
    max_size = var.max_size
  }

  launch_template {
    id = var.launch_template_id == "" ? aws_launch_template.this.id : var.launch_template_id
  }

  dynamic "taint" {
    for_each = var.taints
    content {
      key    = taint.value.key
      value  = try(taint.value.value, null)
      effect = taint.value.effect
    }
  }
}
