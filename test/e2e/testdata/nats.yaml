apiVersion: v1
kind: Pod
metadata:
  name: nats
  labels: {app: nats}
spec:
  terminationGracePeriodSeconds: 1
  securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
  volumes:
    - {name: config, secret: {secretName: nats}}
    - {name: data, emptyDir: {}}
  containers:
    - name: nats
      image: nats:VERSION
      args: [--config, /config/server.conf]
      volumeMounts: [{name: config, mountPath: /config}, {name: data, mountPath: /data}]
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: {app: nats}
  ports:
    - {port: 4222}
