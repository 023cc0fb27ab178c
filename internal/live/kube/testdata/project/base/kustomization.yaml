resources: [cart.yaml, pods.yaml]
