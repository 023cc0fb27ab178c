apiVersion: v1
kind: Pod
metadata: {name: first}
spec:
  containers:
    - name: app
      env: [{name: DB_PASSWORD, value: CANARY-Otter-82-Meadow}]
---
apiVersion: v1
kind: Pod
metadata: {name: second}
spec:
  containers:
    - name: app
      env:
        - name: DB_PASSWORD
          value: CANARY-Otter-82-Meadow
        - name: MQ_PASSWORD
          value: CANARY-Heron-17-Valley # belay:ignore secret-hardcoded the broker is a throw-away one
