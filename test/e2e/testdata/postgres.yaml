apiVersion: v1
kind: Pod
metadata:
  name: postgres
  labels: {app: postgres}
spec:
  terminationGracePeriodSeconds: 1
  securityContext: {runAsNonRoot: true, runAsUser: 999, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: postgres
      image: postgres:15
      env:
        - {name: POSTGRES_PASSWORD, value: test}
      startupProbe: {tcpSocket: {port: 5432}, periodSeconds: 1, failureThreshold: 180}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: postgres}
  ports:
    - {port: 5432}
