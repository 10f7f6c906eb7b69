openapi: 3.0.3
info:
  title: runwire
  version: v1
  description: Events, patches, files, chat and transcripts of coding agents that run in Kubernetes pods.
security:
  - bearer: []
  - browserTokenInQuery: []

paths:
  /v1/namespaces/{namespace}/sandboxes:
    parameters:
      - $ref: "#/components/parameters/namespace"
    get:
      operationId: listSandboxes
      summary: List Sandboxes, with their pools
      x-verbs: [list]
      responses:
        "200":
          description: The namespace's Sandboxes, by name.
          content:
            application/json: {schema: {$ref: "#/components/schemas/SandboxList"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/sandboxes/{sandbox}/chat:
    parameters:
      - $ref: "#/components/parameters/namespace"
      - $ref: "#/components/parameters/sandbox"
      - $ref: "#/components/parameters/lastEventID"
    post:
      operationId: startChat
      summary: Start a run and stream it
      description: >-
        The AG-UI endpoint. One threadId and runId start one run, however often they are sent.
        A refusal that is meant for the user comes as RUN_STARTED and RUN_ERROR, with no Runwire-Run header.
      x-verbs: [create, get]
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ChatRequest"}}
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "204": {$ref: "#/components/responses/NoMoreEvents"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: openChat
      summary: Join a run, or restore a thread
      x-verbs: [get]
      parameters:
        - {name: runId, in: query, description: The run to join., schema: {type: string}}
        - {name: offset, in: query, description: "The id of the last event that the client has, or -1.", schema: {type: string}}
        - {name: threadId, in: query, description: "Without runId, the thread to restore.", schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/before"
      responses:
        "200":
          description: The run's events, or the thread as TanStack AI's messages.
          content:
            text/event-stream: {schema: {type: string}}
            application/x-ndjson: {schema: {type: string}}
            application/json: {schema: {$ref: "#/components/schemas/Hydration"}}
        "204": {$ref: "#/components/responses/NoMoreEvents"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/sandboxes/{sandbox}/chat/cancel:
    parameters:
      - $ref: "#/components/parameters/namespace"
      - $ref: "#/components/parameters/sandbox"
    post:
      operationId: cancelChat
      summary: Stop a run by its runId
      description: The cancelUrl of TanStack AI's clients.
      x-verbs: [patch]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [runId]
              properties:
                runId: {type: string}
                threadId: {type: string}
      responses:
        "202": {description: "The run will stop, or has ended."}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/sandboxes/{sandbox}/threads:
    parameters:
      - $ref: "#/components/parameters/namespace"
      - $ref: "#/components/parameters/sandbox"
    get:
      operationId: listThreads
      summary: List threads, the most recently used first
      x-verbs: [list]
      parameters:
        - {name: label, in: query, description: NAME=VALUE. All must match., schema: {type: array, maxItems: 16, items: {type: string}}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/before"
      responses:
        "200":
          description: A page of threads.
          content:
            application/json: {schema: {$ref: "#/components/schemas/ThreadList"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/sandboxes/{sandbox}/threads/{thread}:
    parameters: &thread
      - $ref: "#/components/parameters/namespace"
      - $ref: "#/components/parameters/sandbox"
      - {name: thread, in: path, required: true, description: The threadId., schema: {type: string}}
    delete:
      operationId: deleteThread
      summary: Delete a thread's transcript, AgentRuns, logs and checkpoints
      description: The answer is 409 while one of its runs has not finished.
      x-verbs: [delete]
      responses:
        "204": {description: The thread is gone.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/sandboxes/{sandbox}/threads/{thread}/messages:
    parameters: *thread
    get:
      operationId: listMessages
      summary: Read a thread's transcript
      x-verbs: [get]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/before"
      responses:
        "200":
          description: The latest whole turns, oldest first, and the thread's changed files.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Transcript"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/sandboxes/{sandbox}/threads/{thread}/runs:
    parameters: *thread
    get:
      operationId: listRuns
      summary: List a thread's turns
      x-verbs: [get]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/before"
      responses:
        "200":
          description: The latest runs, oldest first.
          content:
            application/json: {schema: {$ref: "#/components/schemas/RunList"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/runs/{run}/events:
    parameters: &run
      - $ref: "#/components/parameters/namespace"
      - $ref: "#/components/parameters/run"
      - $ref: "#/components/parameters/uid"
    get:
      operationId: streamEvents
      summary: Stream a run's log
      description: The answer is 410 once the log has expired.
      x-verbs: [get]
      parameters:
        - $ref: "#/components/parameters/lastEventID"
        - {name: after, in: query, description: The number of the last event that the client has., schema: {type: integer, minimum: 0, default: 0}}
        - {name: follow, in: query, description: "With false, stop at the last event that is there now.", schema: {type: boolean, default: true}}
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "204": {$ref: "#/components/responses/NoMoreEvents"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/runs/{run}/patch:
    parameters: *run
    get:
      operationId: getPatch
      summary: Download the diff against the baseline
      description: The answer is 409 while the agent works, and 404 if the run left no patch.
      x-verbs: [get]
      parameters:
        - {name: since, in: query, description: Give this turn's diff alone., schema: {type: string, enum: [previous]}}
      responses:
        "200":
          description: A patch for git apply. It is empty if nothing changed.
          headers:
            Runwire-Omitted: {description: How many changed files the patch lacks. The thread's changes name them., schema: {type: integer}}
          content:
            text/x-diff: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/runs/{run}/files/{path}:
    parameters: *run
    get:
      operationId: getFile
      summary: Download a changed file, during the run or after it
      x-verbs: [get]
      parameters:
        - {name: path, in: path, required: true, description: Relative to the workspace. It may hold slashes., schema: {type: string}}
        - {name: version, in: query, schema: {type: string, enum: [before, after], default: after}}
      responses:
        "200":
          description: The file's content, or a symlink's target.
          content:
            application/octet-stream: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/runs/{run}/cancel:
    parameters: *run
    post:
      operationId: cancelRun
      summary: Stop a run
      x-verbs: [patch]
      responses:
        "202": {description: "The run will stop, or has ended."}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/runs/{run}/answers/{id}:
    parameters: *run
    post:
      operationId: answerQuestion
      summary: Answer an approval or a client tool
      description: The first answer stands, and an identical repeat gets 202. A different one, or one after the deadline, gets 409. An unknown field, such as editedArgs, gets 400.
      x-verbs: [patch]
      parameters:
        - {name: id, in: path, required: true, description: "An approval's approval.id, or a client tool's toolCallId.", schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                approved: {type: boolean, description: For an approval.}
                result: {nullable: true, description: "For a client tool: any JSON, up to 256 KiB."}
                error: {type: string, description: For a client tool that failed.}
      responses:
        "202": {description: The answer is stored with the AgentRun.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/namespaces/{namespace}/tokens:
    parameters:
      - $ref: "#/components/parameters/namespace"
    post:
      operationId: issueToken
      summary: Make a browser token, or NATS credentials that can only subscribe
      description: The caller needs a Kubernetes token, with every right that it hands on.
      x-verbs: []
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/TokenRequest"}}
      responses:
        "200":
          description: The token or the credentials.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Token"}}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: A browser token, or a Kubernetes token with the operation's x-verbs on agentruns.runwire.dev.
    browserTokenInQuery: {type: apiKey, in: query, name: access_token}

  parameters:
    namespace: {name: namespace, in: path, required: true, schema: {type: string}}
    sandbox: {name: sandbox, in: path, required: true, schema: {type: string}}
    run: {name: run, in: path, required: true, description: "An AgentRun's name. Once it is gone, the newest stored run that had it.", schema: {type: string}}
    uid: {name: uid, in: query, description: Picks one of the runs that have had the name., schema: {type: string}}
    lastEventID: {name: Last-Event-ID, in: header, description: Start after this event. It overrides the query., schema: {type: string}}
    limit: {name: limit, in: query, description: The size of the page., schema: {type: integer, minimum: 1, maximum: 1000}}
    before: {name: before, in: query, description: The page.cursor of the answer before., schema: {type: string}}

  responses:
    Events:
      description: AG-UI events as SSE, or as NDJSON if Accept names it. A stream that cannot reach the run's ending is cut.
      headers:
        Runwire-Run: {description: The AgentRun's name., schema: {type: string}}
        Runwire-Uid: {description: The AgentRun's UID., schema: {type: string}}
      content:
        text/event-stream: {schema: {type: string}}
        application/x-ndjson: {schema: {type: string}}
    NoMoreEvents:
      description: The client has had the run's ending.
    Problem:
      description: A refusal, or with 503 a fault that may pass.
      content:
        application/problem+json:
          schema:
            type: object
            required: [status, title, detail]
            properties:
              status: {type: integer}
              title: {type: string}
              detail: {type: string}

  schemas:
    Labels: {type: object, additionalProperties: {type: string}}
    Strings: {type: array, items: {type: string}}
    Time: {type: string, format: date-time}
    Metadata: {type: object, description: As on events.}
    Page:
      type: object
      required: [truncated]
      properties:
        truncated: {type: boolean}
        cursor: {type: string}

    ChatRequest:
      type: object
      description: AG-UI's RunAgentInput. Other fields are ignored.
      required: [runId, messages]
      properties:
        threadId: {type: string, maxLength: 512, description: "Required, unless forwardedProps has a sessionId."}
        runId: {type: string, maxLength: 512}
        messages:
          type: array
          description: Only the last user message is read, or the tool messages at the end.
          items:
            type: object
            required: [role]
            properties:
              id: {type: string}
              role: {type: string}
              content: {description: "A string, or a list of text, image and document parts."}
              toolCallId: {type: string}
              error: {type: string}
        parentRunId: {type: string, maxLength: 512}
        tools:
          type: array
          description: Tools that the client runs itself.
          items: {type: object, required: [name], properties: {name: {type: string}, description: {type: string}, parameters: {type: object}}}
        resume:
          type: array
          description: Answers to the interrupts that the last run ended with.
          items:
            type: object
            required: [interruptId, status]
            properties:
              interruptId: {type: string}
              status: {type: string, enum: [resolved, cancelled]}
              payload: {description: 'true, or {"approved": true}, approves. Anything else refuses.'}
        forwardedProps:
          type: object
          nullable: true
          properties:
            model: {type: string}
            ref: {type: string}
            sessionId: {type: string}
            forkFrom: {type: string}
            outputSchema: {type: object, description: A JSON Schema that the answer must fit.}
            pushBranch: {type: string, description: No browser token allows it.}
            labels: {$ref: "#/components/schemas/Labels"}

    Hydration:
      type: object
      required: [messages, activeRun, interrupts, page]
      properties:
        messages:
          type: array
          items:
            type: object
            required: [id, role, parts]
            properties:
              id: {type: string}
              role: {type: string, enum: [user, assistant, system]}
              parts: {type: array, items: {type: object}}
              createdAt: {$ref: "#/components/schemas/Time"}
              metadata: {$ref: "#/components/schemas/Metadata"}
        activeRun: {type: object, nullable: true, required: [runId], properties: {runId: {type: string}}}
        interrupts: {type: object, nullable: true}
        page: {$ref: "#/components/schemas/Page"}

    Transcript:
      type: object
      required: [messages, changes, page]
      properties:
        messages: {type: array, items: {$ref: "#/components/schemas/Message"}}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        page: {$ref: "#/components/schemas/Page"}
    Message:
      type: object
      required: [id, role, content]
      properties:
        id: {type: string}
        role: {type: string}
        content: {type: string}
        toolCalls:
          type: array
          items:
            type: object
            required: [id, type, function]
            properties:
              id: {type: string}
              type: {type: string, enum: [function]}
              function: {type: object, required: [name, arguments], properties: {name: {type: string}, arguments: {type: string}}}
              metadata: {$ref: "#/components/schemas/Metadata"}
        toolCallId: {type: string}
        error: {type: string}
        createdAt: {$ref: "#/components/schemas/Time"}
        metadata: {$ref: "#/components/schemas/Metadata"}
    Change:
      type: object
      required: [path, insertions, deletions, run]
      properties:
        path: {type: string}
        type: {type: string, enum: [create, change, delete]}
        insertions: {type: integer}
        deletions: {type: integer}
        binary: {type: boolean}
        omitted: {type: string, description: Why the patch lacks this file.}
        run: {type: string, description: The run whose files and patch hold this version.}

    RunList:
      type: object
      required: [runs, page]
      properties:
        runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
        page: {$ref: "#/components/schemas/Page"}
    Run:
      type: object
      required: [name, uid, runId, threadId, sandbox, status, startedAt]
      properties:
        name: {type: string}
        uid: {type: string}
        runId: {type: string}
        threadId: {type: string}
        sandbox: {type: string}
        status: {type: string, enum: [Pending, Running, Succeeded, Failed, Cancelled]}
        error: {type: object, required: [message], properties: {code: {type: string}, message: {type: string}}}
        labels: {$ref: "#/components/schemas/Labels"}
        startedAt: {$ref: "#/components/schemas/Time"}
        finishedAt: {$ref: "#/components/schemas/Time"}
        usage: {type: array, description: "AG-UI's token counts, by model.", items: {type: object}}
        cost: {type: number, description: "In US dollars, where the harness reports it."}
        sessionId: {type: string}
        commit: {type: string}
        branch: {type: string}
        changes: {type: object, properties: {files: {type: integer}, insertions: {type: integer}, deletions: {type: integer}}}

    SandboxList:
      type: object
      required: [sandboxes]
      properties:
        sandboxes: {type: array, items: {$ref: "#/components/schemas/Sandbox"}}
    Sandbox:
      type: object
      required: [name, harness, ready, pool]
      properties:
        name: {type: string}
        harness: {type: string}
        model: {type: string}
        ready: {type: boolean}
        reason: {type: string, description: That of the Ready condition.}
        message: {type: string}
        pool: {$ref: "#/components/schemas/Pool"}
    Pool:
      type: object
      required: [warm, wantedWarm, pods, maxPods]
      properties:
        warm: {type: integer}
        wantedWarm: {type: integer}
        pods: {type: integer}
        maxPods: {type: integer}
    ThreadList:
      type: object
      required: [threads, page]
      properties:
        threads: {type: array, items: {$ref: "#/components/schemas/Thread"}}
        page: {$ref: "#/components/schemas/Page"}
    Thread:
      type: object
      required: [id, title, active, createdAt, updatedAt]
      properties:
        id: {type: string}
        title: {type: string}
        labels: {$ref: "#/components/schemas/Labels"}
        active: {type: boolean}
        createdAt: {$ref: "#/components/schemas/Time"}
        updatedAt: {$ref: "#/components/schemas/Time"}

    TokenRequest:
      type: object
      additionalProperties: false
      properties:
        kind: {type: string, enum: [browser, nats], default: browser}
        sandbox: {type: string}
        threadId: {type: string}
        run: {type: string}
        readOnly: {type: boolean}
        allow:
          type: object
          description: The values of forwardedProps that the browser may send.
          properties:
            model: {$ref: "#/components/schemas/Strings"}
            ref: {$ref: "#/components/schemas/Strings"}
            forkFrom: {$ref: "#/components/schemas/Strings"}
        labels: {$ref: "#/components/schemas/Labels"}
        ttlSeconds: {type: integer, minimum: 1, maximum: 86400, default: 3600}
    Token:
      type: object
      required: [expiresAt]
      properties:
        token: {type: string}
        credentials: {type: string, description: The text of a NATS .creds file.}
        subject: {type: string}
        natsUrl: {type: string}
        expiresAt: {$ref: "#/components/schemas/Time"}
