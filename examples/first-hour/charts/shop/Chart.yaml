apiVersion: v2
name: shop
description: A chart with two components, for the first-hour guide
version: 0.1.0
