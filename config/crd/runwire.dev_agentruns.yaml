---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: agentruns.runwire.dev
spec:
  group: runwire.dev
  names:
    categories:
    - runwire
    kind: AgentRun
    listKind: AgentRunList
    plural: agentruns
    shortNames:
    - ar
    - run
    singular: agentrun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.sandbox
      name: Sandbox
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Succeeded")].reason
      name: Reason
      type: string
    - jsonPath: .status.changes.files
      name: Files
      type: integer
    - jsonPath: .status.usage.totalTokens
      name: Tokens
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.threadId
      name: Thread
      priority: 1
      type: string
    - jsonPath: .status.pod
      name: Pod
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Succeeded")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'AgentRun is one turn of one thread: a prompt, given once to
          the agent of a Sandbox.'
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is what to run. Only cancel and answers may change once
              the run is created.
            properties:
              answers:
                additionalProperties:
                  description: Answer settles one of the run's questions.
                  properties:
                    approved:
                      description: approved answers an approval.
                      type: boolean
                    by:
                      description: |-
                        by is who answered. The HTTP API sets it, and the chart's admission policy lets anyone else
                        give only their own user name. Unset, the field manager is recorded.
                      maxLength: 256
                      type: string
                    error:
                      description: error says why a client tool failed.
                      maxLength: 262144
                      minLength: 1
                      type: string
                    result:
                      description: result is the text that a client tool gives the
                        agent, which may be JSON.
                      maxLength: 262144
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: needs one of approved, result and error
                    rule: '(has(self.approved) ? 1 : 0) + (has(self.result) ? 1 :
                      0) + (has(self.error) ? 1 : 0) == 1'
                  - message: the first answer stands, and cannot be changed
                    rule: self == oldSelf
                description: |-
                  answers settle the questions in the status, each under its id. One can be added, but
                  never changed or removed.
                maxProperties: 1000
                type: object
              attachments:
                description: |-
                  attachments are images and documents that go with the prompt. The run fails if the
                  harness cannot take one of them.
                items:
                  description: Attachment is an image or a document.
                  properties:
                    blob:
                      description: blob names content that the chat endpoint has stored
                        with the thread.
                      maxLength: 65
                      pattern: ^[cl][0-9a-f]{64}$
                      type: string
                    data:
                      description: data is the content in base64. A whole AgentRun
                        must stay under 1.5 MB.
                      format: byte
                      maxLength: 1400000
                      type: string
                    mimeType:
                      description: mimeType is the media type, such as image/png or
                        application/pdf.
                      maxLength: 255
                      minLength: 3
                      type: string
                  required:
                  - mimeType
                  type: object
                  x-kubernetes-validations:
                  - message: needs either data or blob
                    rule: has(self.data) != has(self.blob)
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              cancel:
                description: cancel stops the run. What the agent has done so far
                  is kept.
                type: boolean
              forkFrom:
                description: |-
                  forkFrom names an AgentRun of the same Sandbox. This run waits for it to finish, and starts
                  a new thread from the files and the session that it left.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              maxTokens:
                description: |-
                  maxTokens fails the run once its model calls have used more input and output tokens
                  than this. The default is the Sandbox's limits.maxTokens, or else no limit.
                format: int64
                minimum: 1
                type: integer
              model:
                description: model is used in place of the Sandbox's harness.model.
                maxLength: 256
                pattern: ^[A-Za-z0-9@][A-Za-z0-9@._:/+\[\]-]*$
                type: string
              outputSchema:
                description: |-
                  outputSchema is a JSON Schema that the agent's last message must fit. An answer that does
                  not goes back to the agent twice, and then fails the run.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              prompt:
                description: prompt is the user's message. It is given to the agent
                  at most once.
                maxLength: 500000
                type: string
                x-kubernetes-validations:
                - message: must not be blank
                  rule: self.trim() != ''
              push:
                description: push commits the work of a successful run and pushes
                  it to a branch.
                properties:
                  branch:
                    description: |-
                      branch must start with the Sandbox's workspace.git.pushPrefix. It is never forced, and a
                      thread's next turn adds a commit to it.
                    maxLength: 255
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must be a git branch, tag or commit id, such as main
                        or v1.2.0
                      rule: '!self.matches(r''^[-/.]|[[:space:][:cntrl:]~^:?*\[\\]|\.\.|//|/\.|@\{|[/.]$|\.lock(/|$)'')'
                  message:
                    description: message is the commit message. The default is the
                      prompt's first line.
                    maxLength: 10000
                    type: string
                required:
                - branch
                type: object
              ref:
                description: |-
                  ref is the branch, tag or full commit id to start the thread on, in place of the
                  Sandbox's. A thread keeps its baseline, so a later turn may only repeat it.
                maxLength: 255
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: must be a git branch, tag or commit id, such as main or
                    v1.2.0
                  rule: '!self.matches(r''^[-/.]|[[:space:][:cntrl:]~^:?*\[\\]|\.\.|//|/\.|@\{|[/.]$|\.lock(/|$)'')'
              sandbox:
                description: sandbox names the Sandbox to run in, in this namespace.
                  The run waits until it exists.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              sessionId:
                description: |-
                  sessionId continues the thread that holds this session, from an earlier run's status or
                  its session-id event. An unknown id fails the run, as does a threadId of another thread.
                maxLength: 512
                minLength: 1
                type: string
              threadId:
                description: |-
                  threadId is any string. Runs of one Sandbox that share it share a workspace and the
                  harness's session, and go one at a time in order of creation. Unset, the run gets a
                  thread of its own, named by its UID.
                maxLength: 512
                minLength: 1
                type: string
              timeout:
                description: |-
                  timeout fails the run this long after its creation, time in a queue included. The
                  default is the Sandbox's limits.timeout, or else 1h.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration from 1s to 168h, such as 30m or 1h30m
                  rule: self.matches('^([0-9]+(ms|s|m|h)|[0-9]+[.][0-9]+(s|m|h))+$')
                    && duration(self) >= duration('1s') && duration(self) <= duration('168h')
              tools:
                description: tools are the caller's own. A call of one waits for its
                  result in answers.
                items:
                  description: ClientTool is a tool that the run's caller runs itself.
                  properties:
                    description:
                      description: description tells the model what the tool does.
                      maxLength: 20000
                      type: string
                    name:
                      description: name is what the agent calls it. No tool of the
                        Sandbox may have it.
                      maxLength: 64
                      pattern: ^[A-Za-z0-9_.-]+$
                      type: string
                    parameters:
                      description: parameters is the JSON Schema of the tool's arguments,
                        which are an object.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              ttlSecondsAfterFinished:
                description: |-
                  ttlSecondsAfterFinished deletes the AgentRun this long after it ends; its transcript
                  stays. Leave it unset under GitOps, which would create the run, and so run it, again.
                format: int32
                minimum: 0
                type: integer
            required:
            - prompt
            - sandbox
            type: object
            x-kubernetes-validations:
            - fieldPath: .sandbox
              message: cannot be changed; create another AgentRun
              rule: self.sandbox == oldSelf.sandbox
            - fieldPath: .prompt
              message: cannot be changed; create another AgentRun
              rule: self.prompt == oldSelf.prompt
            - fieldPath: .attachments
              message: cannot be changed; create another AgentRun
              rule: 'has(self.attachments) ? has(oldSelf.attachments) && self.attachments
                == oldSelf.attachments : !has(oldSelf.attachments)'
            - fieldPath: .threadId
              message: cannot be changed; create another AgentRun
              rule: 'has(self.threadId) ? has(oldSelf.threadId) && self.threadId ==
                oldSelf.threadId : !has(oldSelf.threadId)'
            - fieldPath: .sessionId
              message: cannot be changed; create another AgentRun
              rule: 'has(self.sessionId) ? has(oldSelf.sessionId) && self.sessionId
                == oldSelf.sessionId : !has(oldSelf.sessionId)'
            - fieldPath: .forkFrom
              message: cannot be changed; create another AgentRun
              rule: 'has(self.forkFrom) ? has(oldSelf.forkFrom) && self.forkFrom ==
                oldSelf.forkFrom : !has(oldSelf.forkFrom)'
            - fieldPath: .ref
              message: cannot be changed; create another AgentRun
              rule: 'has(self.ref) ? has(oldSelf.ref) && self.ref == oldSelf.ref :
                !has(oldSelf.ref)'
            - fieldPath: .model
              message: cannot be changed; create another AgentRun
              rule: 'has(self.model) ? has(oldSelf.model) && self.model == oldSelf.model
                : !has(oldSelf.model)'
            - fieldPath: .timeout
              message: cannot be changed; create another AgentRun
              rule: duration(self.?timeout.orValue('0s')) == duration(oldSelf.?timeout.orValue('0s'))
            - fieldPath: .maxTokens
              message: cannot be changed; create another AgentRun
              rule: 'has(self.maxTokens) ? has(oldSelf.maxTokens) && self.maxTokens
                == oldSelf.maxTokens : !has(oldSelf.maxTokens)'
            - fieldPath: .push
              message: cannot be changed; create another AgentRun
              rule: 'has(self.push) ? has(oldSelf.push) && self.push == oldSelf.push
                : !has(oldSelf.push)'
            - fieldPath: .ttlSecondsAfterFinished
              message: cannot be changed; delete the AgentRun when you are done with
                it
              rule: 'has(self.ttlSecondsAfterFinished) ? has(oldSelf.ttlSecondsAfterFinished)
                && self.ttlSecondsAfterFinished == oldSelf.ttlSecondsAfterFinished
                : !has(oldSelf.ttlSecondsAfterFinished)'
            - fieldPath: .tools
              message: cannot be changed; create another AgentRun
              rule: 'has(self.tools) ? has(oldSelf.tools) && self.tools == oldSelf.tools
                : !has(oldSelf.tools)'
            - fieldPath: .outputSchema
              message: cannot be changed; create another AgentRun
              rule: 'has(self.outputSchema) ? has(oldSelf.outputSchema) && self.outputSchema
                == oldSelf.outputSchema : !has(oldSelf.outputSchema)'
            - fieldPath: .answers
              message: an answer cannot be taken back
              rule: '!has(oldSelf.answers) || oldSelf.answers.all(id, has(self.answers)
                && id in self.answers)'
            - fieldPath: .cancel
              message: cannot be taken back; create another AgentRun
              rule: self.?cancel.orValue(false) || !oldSelf.?cancel.orValue(false)
            - fieldPath: .forkFrom
              message: starts a new thread, so it cannot go with sessionId, which
                continues one
              rule: '!has(self.forkFrom) || !has(self.sessionId)'
            - fieldPath: .forkFrom
              message: keeps that run's baseline, so it cannot go with ref
              rule: '!has(self.forkFrom) || !has(self.ref)'
          status:
            description: status is how far the run has come.
            properties:
              acceptedAt:
                description: |-
                  acceptedAt is when the controller first saw the run. The timeout counts from it, and it
                  orders the runs that were created within one second.
                format: date-time
                type: string
              answers:
                description: answers records how each earlier question was settled,
                  and by whom.
                items:
                  description: SettledQuestion records what a question got, and from
                    whom.
                  properties:
                    by:
                      description: by is who answered.
                      type: string
                    id:
                      description: id is the question's.
                      type: string
                    outcome:
                      description: outcome is Approved, Denied, Given (a client tool's
                        result or error), Invalid, Expired or Withdrawn.
                      type: string
                    tool:
                      description: tool is the name of the call's tool.
                      type: string
                  required:
                  - id
                  - outcome
                  - tool
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              branch:
                description: branch is where the work was pushed. It is unset if there
                  was nothing to push.
                type: string
              changes:
                description: changes sizes the thread's patch at the end of this run.
                properties:
                  deletions:
                    description: deletions is the number of lines removed.
                    format: int64
                    type: integer
                  files:
                    description: files is the number of files in the patch.
                    format: int64
                    type: integer
                  insertions:
                    description: insertions is the number of lines added.
                    format: int64
                    type: integer
                required:
                - deletions
                - files
                - insertions
                type: object
              checkpoint:
                description: checkpoint identifies the stored state that the run left,
                  which forkFrom starts from.
                type: string
              commit:
                description: commit is the baseline, which all diffs are against.
                type: string
              conditions:
                description: |-
                  conditions are Finished and Succeeded. Their reason and message say what the run waits
                  for, or how it ended.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              finishedAt:
                description: finishedAt is when the run ended.
                format: date-time
                type: string
              output:
                description: |-
                  output is the answer that fit spec.outputSchema, if it has at most 128 KiB. The run's
                  ending and the transcript have it at any size.
                x-kubernetes-preserve-unknown-fields: true
              phase:
                description: |-
                  phase is Pending until the agent has the prompt, then Running, or Waiting while it has
                  questions, and at last Succeeded, Failed or Cancelled.
                enum:
                - Pending
                - Running
                - Waiting
                - Succeeded
                - Failed
                - Cancelled
                type: string
              pod:
                description: pod names the pod that serves or served the run.
                type: string
              questions:
                description: questions are the calls that wait for an entry in spec.answers.
                items:
                  description: Question is a call that waits for an answer.
                  properties:
                    deadline:
                      description: deadline is when no answer comes to mean no.
                      format: date-time
                      type: string
                    id:
                      description: id is the key to answer under, in spec.answers.
                      type: string
                    input:
                      description: input is the call's arguments. If it ends in …
                        it was cut, and the run's events have it whole.
                      type: string
                    kind:
                      description: kind is Approval, which takes approved, or ClientTool,
                        which takes result or error.
                      enum:
                      - Approval
                      - ClientTool
                      type: string
                    tool:
                      description: tool is the name of the call's tool.
                      type: string
                  required:
                  - deadline
                  - id
                  - input
                  - kind
                  - tool
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              result:
                description: result is the agent's last text, cut to 8 KiB. The transcript
                  has it whole.
                type: string
              sessionId:
                description: sessionId is the harness's session.
                type: string
              subject:
                description: subject is the NATS subject of the run's events.
                type: string
              threadId:
                description: threadId is the run's thread.
                type: string
              usage:
                description: usage counts the run's tokens, over all models.
                properties:
                  cachedInputTokens:
                    description: cachedInputTokens were read from the provider's cache.
                    format: int64
                    type: integer
                  inputTokens:
                    description: inputTokens includes the cached ones.
                    format: int64
                    type: integer
                  outputTokens:
                    description: outputTokens includes reasoning.
                    format: int64
                    type: integer
                  totalTokens:
                    description: totalTokens is the sum of input and output.
                    format: int64
                    type: integer
                required:
                - inputTokens
                - outputTokens
                - totalTokens
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must have no dot and at most 63 characters, as it
            is part of a NATS subject
          rule: self.metadata.name.size() <= 63 && !self.metadata.name.contains('.')
    selectableFields:
    - jsonPath: .spec.sandbox
    - jsonPath: .status.phase
    - jsonPath: .status.threadId
    served: true
    storage: true
    subresources:
      status: {}
