# Lets the account of reader.yaml read one namespace: kubectl apply --namespace NAME -f one-namespace.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: belay-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: belay-reader}
subjects:
  - {kind: ServiceAccount, name: belay-reader, namespace: belay}
