apiVersion: v1
kind: Pod
metadata:
  name: fixtures
  labels: {app: fixtures}
spec:
  terminationGracePeriodSeconds: 1
  securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
  volumes:
    - {name: scripts, configMap: {name: fixtures}}
    - {name: requests, emptyDir: {}}
  containers:
    - name: model
      image: runwire-e2e-agent:dev
      command: [node, /scripts/model-server.mjs, --host=0.0.0.0, --port=8001, --dump=/requests]
      volumeMounts:
        - {name: scripts, mountPath: /scripts}
        - {name: requests, mountPath: /requests}
      startupProbe: {tcpSocket: {port: 8001}, periodSeconds: 1, failureThreshold: 120}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    - name: git
      image: runwire-e2e-agent:dev
      command: [node, /scripts/git-server.mjs]
      env:
        - {name: TOKEN, valueFrom: {secretKeyRef: {name: git, key: token}}}
      volumeMounts:
        - {name: scripts, mountPath: /scripts}
      startupProbe: {tcpSocket: {port: 8000}, periodSeconds: 1, failureThreshold: 120}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: Service
metadata:
  name: fixtures
spec:
  # Headless, so that no test races kube-proxy.
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: fixtures}
  ports:
    - {name: git, port: 8000}
    - {name: model, port: 8001}
