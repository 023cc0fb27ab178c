# Lets the account of reader.yaml read every namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: belay-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: belay-reader}
subjects:
  - {kind: ServiceAccount, name: belay-reader, namespace: belay}
