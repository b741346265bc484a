apiVersion: v2
name: contour
description: A small stand-in with the value paths of the real contour chart
version: 0.1.0
