# promtool test rules deploy/alerts_test.yaml
rule_files: [alerts.yaml]

tests:
  - name: a short outage, a burst, one restart and a few dead letters raise nothing
    interval: 1m
    input_series:
      - {series: 'up{job="tagtide", instance="a"}', values: 1x10 0 1x500}
      - {series: 'tagtide_healthy{stream="news", instance="a"}', values: 1x10 0 1x500}
      - {series: 'tagtide_backlog_age_seconds{stream="news", instance="a"}', values: 0x10 400 0x500}
      - {series: 'tagtide_worker_restarts_total{stream="news", instance="a"}', values: 0x10 1x500}
      - {series: 'tagtide_labels_total{stream="news", instance="a"}', values: 0+1000x500}
      - {series: 'tagtide_dead_letters_total{stream="news", instance="a"}', values: 0+5x500}
      - {series: 'tagtide_retraining_failed{stream="news", instance="a"}', values: 1x15 0x500}
      - {series: 'tagtide_warning{stream="news", instance="a", kind="growth"}', values: 1x500}
      - {series: 'tagtide_warning{stream="news", instance="a", kind="memory"}', values: 0x500}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[8h])
        eval_time: 8h
        exp_samples: []

  - name: a scrape job that is missing is noticed
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="TagtideDown"}', value: 1}

  - name: each lasting fault raises its alert once, however many daemons report it
    interval: 1m
    input_series:
      - {series: 'up{job="tagtide", instance="c"}', values: 0x500}
      - {series: 'tagtide_healthy{stream="news", instance="a"}', values: 0x500}
      - {series: 'tagtide_healthy{stream="news", instance="b"}', values: 1x500}
      - {series: 'tagtide_backlog_age_seconds{stream="news", instance="a"}', values: 600x500}
      - {series: 'tagtide_backlog_age_seconds{stream="news", instance="b"}', values: 600x500}
      - {series: 'tagtide_worker_restarts_total{stream="news", instance="a"}', values: 0+1x500}
      - {series: 'tagtide_labels_total{stream="news", instance="a"}', values: 0x500}
      - {series: 'tagtide_dead_letters_total{stream="news", instance="a"}', values: 0+10x500}
      - {series: 'tagtide_retraining_failed{stream="news", instance="a"}', values: 1x500}
      - {series: 'tagtide_warning{stream="news", instance="a", kind="memory"}', values: 1x500}
      - {series: 'tagtide_warning{stream="news", instance="b", kind="memory"}', values: 1x500}
      - {series: 'tagtide_warning{stream="news", instance="a", kind="eviction"}', values: 1x500}
      - {series: 'tagtide_warning{stream="news", instance="a", kind="drift"}', values: 1x500}
      - {series: 'tagtide_warning{stream="news", instance="a", kind="precision"}', values: 1x500}
      - {series: 'tagtide_warning{stream="news", instance="a", kind="disagreement"}', values: 1x500}
      - series: 'tagtide_warning{stream="news", instance="a", kind="held_retention"}'
        values: 1x500
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 7h
        exp_samples:
          - {labels: '{alertname="TagtideDown"}', value: 1}
          - {labels: '{alertname="TagtideNotTagging"}', value: 1}
          - {labels: '{alertname="TagtideFallingBehind"}', value: 1}
          - {labels: '{alertname="TagtideServerNearlyFull"}', value: 1}
          - {labels: '{alertname="TagtideServerCanLoseData"}', value: 1}
          - {labels: '{alertname="TagtideRetentionHeldBack"}', value: 1}
          - {labels: '{alertname="TagtideWorkersRestarting"}', value: 1}
          - {labels: '{alertname="TagtideDeadLetters"}', value: 1}
          - {labels: '{alertname="TagtideRetrainingFails"}', value: 1}
          - {labels: '{alertname="TagtideNothingPublished"}', value: 1}
          - {labels: '{alertname="TagtideDaemonsDisagree"}', value: 1}
          - {labels: '{alertname="TagtideDrift"}', value: 1}
    alert_rule_test:
      - alertname: TagtideFallingBehind
        eval_time: 10m
        exp_alerts:
          - exp_labels: {stream: news, severity: critical}
            exp_annotations: {summary: An entry of news has waited 10m 0s}
