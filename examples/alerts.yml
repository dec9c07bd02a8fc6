# Prometheus alert rules for a server that exports framemeter's metrics.
groups:
  - name: framemeter
    rules:
      # Another thread serves the metrics, so a hung loop still reports its last values.
      - alert: SimulationStalled
        expr: rate(framemeter_frame_seconds_count[1m]) == 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has run no frame for a minute"

      - alert: SimulationSlow
        expr: framemeter_sim_fps * framemeter_target_frame_time_seconds < 0.9
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} runs at {{ $value | humanizePercentage }} of its rate"

      - alert: SimulationNearItsBudget
        expr: >-
          rate(framemeter_work_seconds_sum[5m]) / rate(framemeter_work_seconds_count[5m])
          / framemeter_target_frame_time_seconds > 0.8
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its budget"

      - alert: SimulationHitching
        expr: rate(framemeter_hitches_total[5m]) * 60 > 6
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} has {{ $value | printf "%.0f" }} hitches a minute'
