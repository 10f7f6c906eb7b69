# An answer's "by" goes on record, so only the streamer, which has checked its caller, may name someone else.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: runwire-answers
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [runwire.dev], apiVersions: ["*"], resources: [agentruns], operations: [UPDATE]}
  matchConditions:
    - name: not-the-streamer
      expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:runwire-streamer'
  validations:
    - expression: >-
        !has(object.spec.answers) || object.spec.answers.all(id,
        !has(object.spec.answers[id].by) || object.spec.answers[id].by == request.userInfo.username ||
        has(oldObject.spec.answers) && id in oldObject.spec.answers)
      messageExpression: "'an answer may leave out by, or give your own name, ' + request.userInfo.username"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: runwire-answers
spec:
  policyName: runwire-answers
  validationActions: [Deny]
