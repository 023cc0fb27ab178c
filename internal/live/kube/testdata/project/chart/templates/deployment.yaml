apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-search
spec:
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      hostPID: {{ .Values.hostPID }}
      containers:
        - name: app
          image: example.com/app:1.0
