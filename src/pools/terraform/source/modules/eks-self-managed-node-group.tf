# Stands in for the submodule self-managed-node-group of terraform-aws-modules/eks.

variable "cluster_name" { default = "" }
variable "name" { default = "" }
variable "availability_zones" { default = null }
variable "mixed_instances_policy" { default = null }

variable "create" {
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
variable "instance_type" {
  default  = "m6i.large"
  nullable = false
}
variable "use_mixed_instances_policy" {
  default  = false
  nullable = false
}
variable "autoscaling_group_tags" {
  default  = {}
  nullable = false
}
variable "user_data_template_path" {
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

locals {
  # The list moved in version 21.
  overrides = try(var.mixed_instances_policy.launch_template.override, var.mixed_instances_policy.override, [])

  script = join("\n", concat(
    ["[settings.kubernetes]", var.bootstrap_extra_args, var.pre_bootstrap_user_data],
    var.cloudinit_pre_nodeadm[*].content,
    var.cloudinit_post_nodeadm[*].content,
  ))
}

resource "aws_launch_template" "this" {
  instance_type = var.use_mixed_instances_policy ? null : var.instance_type
  user_data     = var.user_data_template_path == "" ? base64encode(local.script) : null
}

resource "aws_autoscaling_group" "this" {
  count = var.create ? 1 : 0

  name_prefix        = "${var.name}-"
  min_size           = var.min_size
  max_size           = var.max_size
  availability_zones = var.availability_zones

  mixed_instances_policy {
    launch_template {
      launch_template_specification {
        launch_template_id = aws_launch_template.this.id
      }

      dynamic "override" {
        for_each = var.use_mixed_instances_policy ? local.overrides : []
        content {
          instance_type = override.value.instance_type
        }
      }
    }
  }

  tag {
    key   = "kubernetes.io/cluster/${var.cluster_name}"
    value = "owned"
  }

  dynamic "tag" {
    for_each = var.autoscaling_group_tags
    content {
      key   = tag.key
      value = tag.value
    }
  }
}
