# make monitoring gives this to promtool. Each test names every alert that fires, so all others must be quiet.
rule_files: [runwire/monitoring/alerts.yaml]
tests:
  - name: a healthy install, with the troubles that pass or are no fault of it
    interval: 1m
    input_series:
      - {series: runwire_nats_up, values: 1x5 0 0 1x50}
      - {series: runwire_readers, values: 0x5 stale _ _ 0x50}
      - {series: 'runwire_storage_bytes{namespace="a", kind="logs"}', values: 79x5 99x2 79x50}
      - {series: 'runwire_storage_limit_bytes{namespace="a", kind="logs"}', values: 100x60}
      - {series: 'runwire_storage_bytes{namespace="no-cap", kind="logs"}', values: 999x60}
      - {series: 'runwire_runs{namespace="a", sandbox="app", phase="Pending", reason="Queued"}', values: 9x60}
      - {series: 'runwire_runs{namespace="a", sandbox="app", phase="Pending", reason="Starting"}', values: 9x60}
      - {series: 'runwire_runs{namespace="a", sandbox="app", phase="Pending", reason="Preparing"}', values: 9x60}
      - {series: 'runwire_runs{namespace="a", sandbox="app", phase="Waiting", reason="Waiting"}', values: 9x60}
      - {series: 'runwire_runs{namespace="a", sandbox="app", phase="Pending", reason="ImagePull"}', values: 1x5 stale}
      - {series: 'runwire_runs_finished_total{namespace="a", sandbox="app", phase="Failed", reason="AgentFailed"}', values: 0+1x60}
      - {series: 'runwire_runs_finished_total{namespace="a", sandbox="app", phase="Succeeded", reason="Succeeded"}', values: 0+2x60}
      - {series: 'runwire_runs_finished_total{namespace="a", sandbox="rare", phase="Failed", reason="AgentFailed"}', values: 0x9 1x9 2x40}
      - {series: 'runwire_pool_warm{namespace="a", sandbox="app"}', values: 0x10 1x50}
      - {series: 'runwire_pool_wanted{namespace="a", sandbox="app"}', values: 2x60}
      - {series: 'runwire_pool_warm{namespace="a", sandbox="rare"}', values: 0x60}
      - {series: 'runwire_pool_wanted{namespace="a", sandbox="rare"}', values: 0x60}
      - {series: 'runwire_event_lag_seconds_bucket{le="1"}', values: 0+95x60}
      - {series: 'runwire_event_lag_seconds_bucket{le="10"}', values: 0+100x60}
      - {series: 'runwire_event_lag_seconds_bucket{le="+Inf"}', values: 0+100x60}
      - {series: runwire_transcript_failures_total, values: 0x5 3x55}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 50m, exp_samples: []}

  - name: nothing is scraped
    interval: 1m
    promql_expr_test:
      - expr: &firing count by (alertname, namespace, sandbox, reason, kind) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="RunwireHasNoController"}', value: 1}
          - {labels: '{alertname="RunwireHasNoStreamer"}', value: 1}

  - name: NATS is down, and transcripts are not stored
    interval: 1m
    input_series:
      - {series: runwire_nats_up, values: 0x20}
      - {series: runwire_readers, values: 0x20}
      - {series: runwire_transcript_failures_total, values: 0+1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: [{labels: '{alertname="RunwireNATSIsDown"}', value: 1}]
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="RunwireNATSIsDown"}', value: 1}
          - {labels: '{alertname="RunwireTranscriptsAreNotStored"}', value: 1}

  - name: one namespace is in trouble, and events are late
    interval: 1m
    input_series:
      - {series: runwire_nats_up, values: 1x20}
      - {series: runwire_readers, values: 1x20}
      - {series: 'runwire_storage_bytes{namespace="a", kind="logs"}', values: 81x20}
      - {series: 'runwire_storage_limit_bytes{namespace="a", kind="logs"}', values: 100x20}
      - {series: 'runwire_runs{namespace="a", sandbox="app", phase="Pending", reason="ImagePull"}', values: 1x20}
      - {series: 'runwire_runs_finished_total{namespace="a", sandbox="app", phase="Failed", reason="AgentFailed"}', values: 0+2x20}
      - {series: 'runwire_runs_finished_total{namespace="a", sandbox="app", phase="Succeeded", reason="Succeeded"}', values: 0+1x20}
      - {series: 'runwire_pool_warm{namespace="a", sandbox="app"}', values: 0x20}
      - {series: 'runwire_pool_wanted{namespace="a", sandbox="app"}', values: 2x20}
      - {series: 'runwire_event_lag_seconds_bucket{le="1"}', values: 0+50x20}
      - {series: 'runwire_event_lag_seconds_bucket{le="10"}', values: 0+100x20}
      - {series: 'runwire_event_lag_seconds_bucket{le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="RunwireStorageIsNearlyFull", namespace="a", kind="logs"}', value: 1}
          - {labels: '{alertname="RunwireRunsCannotStart", namespace="a", sandbox="app", reason="ImagePull"}', value: 1}
          - {labels: '{alertname="RunwireRunsAreFailing", namespace="a", sandbox="app"}', value: 1}
          - {labels: '{alertname="RunwirePoolIsEmpty", namespace="a", sandbox="app"}', value: 1}
          - {labels: '{alertname="RunwireEventsAreLate"}', value: 1}
    alert_rule_test:
      - alertname: RunwireRunsCannotStart
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: a, sandbox: app, reason: ImagePull}
            exp_annotations: {summary: Runs of a/app wait with the reason ImagePull.}
