# Prometheus rules; docs/operations.md says what to do about each. Name the scrape job "tagtide".
# Every daemon reports its stream's figures, so those are taken once with `max by (stream, project)`.
groups:
  - name: tagtide
    rules:
      - alert: TagtideDown
        expr: up{job="tagtide"} == 0 or absent(up{job="tagtide"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot reach tagtide {{ $labels.instance }}"

      - alert: TagtideNotTagging
        expr: tagtide_healthy == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The daemon on {{ $labels.instance }} for {{ $labels.stream }} is not healthy"

      - alert: TagtideFallingBehind
        expr: max by (stream, project) (tagtide_backlog_age_seconds) > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "An entry of {{ $labels.stream }} has waited {{ $value | humanizeDuration }}"

      - alert: TagtideServerNearlyFull
        expr: max by (stream, project) (tagtide_warning{kind="memory"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The server of {{ $labels.stream }} is near its maxmemory"

      - alert: TagtideServerCanLoseData
        expr: max by (stream, project, kind) (tagtide_warning{kind=~"eviction|persistence"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The server of {{ $labels.stream }} can lose its keys ({{ $labels.kind }})"

      - alert: TagtideRetentionHeldBack
        expr: max by (stream, project) (tagtide_warning{kind="held_retention"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Another consumer group stops {{ $labels.stream }} from being trimmed"

      - alert: TagtideWorkersRestarting
        expr: increase(tagtide_worker_restarts_total[15m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "Workers on {{ $labels.instance }} keep dying"

      - alert: TagtideDeadLetters
        expr: >
          sum by (stream, project) (rate(tagtide_dead_letters_total[15m]))
          > 0.01 * sum by (stream, project) (rate(tagtide_labels_total[15m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of {{ $labels.stream }} ends as dead letters"

      - alert: TagtideRetrainingFails
        expr: max by (stream, project) (tagtide_retraining_failed) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Retraining on {{ $labels.stream }} fails, so the model no longer learns"

      - alert: TagtideNothingPublished
        expr: max by (stream, project) (tagtide_warning{kind="precision"}) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Every tag on {{ $labels.stream }} is unsure, for want of audits"

      - alert: TagtideDaemonsDisagree
        expr: max by (stream, project) (tagtide_warning{kind="disagreement"}) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The daemons of {{ $labels.stream }} tag it differently"

      - alert: TagtideDrift
        expr: max by (stream, project) (tagtide_warning{kind="drift"}) == 1
        for: 6h
        labels: {severity: info}
        annotations:
          summary: "The news on {{ $labels.stream }} has changed"
