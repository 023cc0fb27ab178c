apiVersion: v1
kind: Pod
metadata:
  name: accepted
spec:
  hostPID: true # belay:ignore k8s-host-namespace it profiles the node
  containers: [{name: app, image: "example.com/app:1.0"}]
---
apiVersion: v1
kind: Pod
metadata:
  name: edited
spec:
  containers: [{name: app, image: "example.com/app:1.0"}]
