groups:
  - name: runwire
    rules:
      - alert: RunwireHasNoController
        expr: absent(runwire_nats_up)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No controller leads, so no run starts."}
      - alert: RunwireHasNoStreamer
        expr: absent(runwire_readers)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No streamer runs, so the HTTP API is down."}
      - alert: RunwireNATSIsDown
        expr: max(runwire_nats_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "JetStream does not answer. No run starts, and events wait in their pods."}
      - alert: RunwireStorageIsNearlyFull
        expr: runwire_storage_bytes / runwire_storage_limit_bytes > 0.8
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.kind }} of {{ $labels.namespace }} are near their cap. Raise nats.logGiB or nats.threadGiB."}
      - alert: RunwireRunsCannotStart
        expr: sum by (namespace, sandbox, reason) (runwire_runs{phase="Pending", reason!~"Queued|Starting|Preparing"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Runs of {{ $labels.namespace }}/{{ $labels.sandbox }} wait with the reason {{ $labels.reason }}."}
      - alert: RunwireRunsAreFailing
        expr: |
          sum by (namespace, sandbox) (increase(runwire_runs_finished_total{phase="Failed"}[30m])) > 3
          > 0.5 * sum by (namespace, sandbox) (increase(runwire_runs_finished_total[30m]))
        labels: {severity: warning}
        annotations: {summary: "Most runs of {{ $labels.namespace }}/{{ $labels.sandbox }} fail."}
      - alert: RunwirePoolIsEmpty
        expr: runwire_pool_warm == 0 and runwire_pool_wanted > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.namespace }}/{{ $labels.sandbox }} has no warm pod. Its Ready condition says why."}
      - alert: RunwireEventsAreLate
        expr: histogram_quantile(0.9, sum by (le) (rate(runwire_event_lag_seconds_bucket[5m]))) > 2
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Events reach readers late. Look at NATS's disk, and at the nodes' clocks."}
      - alert: RunwireTranscriptsAreNotStored
        expr: sum(increase(runwire_transcript_failures_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Transcripts cannot be stored, so logs pile up in NATS. The streamer's log has the cause."}
