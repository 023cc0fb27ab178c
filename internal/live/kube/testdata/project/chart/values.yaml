hostPID: true
