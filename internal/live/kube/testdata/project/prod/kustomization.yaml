namespace: shop
resources: [../base]
