# For `promtool test rules`. Each instance except "healthy" triggers one alert.
rule_files: [../../examples/alerts.yml]
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - {series: 'framemeter_frame_seconds_count{instance="healthy"}', values: 0+900x60}
      - {series: 'framemeter_frame_seconds_count{instance="hung"}', values: 900x60}
      - {series: 'framemeter_target_frame_time_seconds{instance="healthy"}', values: 0.02x60}
      - {series: 'framemeter_target_frame_time_seconds{instance="slow"}', values: 0.02x60}
      - {series: 'framemeter_target_frame_time_seconds{instance="busy"}', values: 0.02x60}
      - {series: 'framemeter_sim_fps{instance="healthy"}', values: 50x54 20 20 50x4}
      - {series: 'framemeter_sim_fps{instance="slow"}', values: 25x60}
      - {series: 'framemeter_work_seconds_count{instance="healthy"}', values: 0+750x60}
      - {series: 'framemeter_work_seconds_sum{instance="healthy"}', values: 0+6x60}
      - {series: 'framemeter_work_seconds_count{instance="busy"}', values: 0+750x60}
      - {series: 'framemeter_work_seconds_sum{instance="busy"}', values: 0+13.5x60}
      - {series: 'framemeter_hitches_total{instance="healthy"}', values: 0+1x60}
      - {series: 'framemeter_hitches_total{instance="hitching"}', values: 0+5x60}
    alert_rule_test:
      - eval_time: 14m
        alertname: SimulationStalled
        exp_alerts:
          - exp_labels: {instance: hung, severity: critical}
            exp_annotations: {summary: hung has run no frame for a minute}
      - eval_time: 14m
        alertname: SimulationSlow
        exp_alerts:
          - exp_labels: {instance: slow, severity: critical}
            exp_annotations: {summary: slow runs at 50% of its rate}
      - eval_time: 14m
        alertname: SimulationNearItsBudget
        exp_alerts:
          - exp_labels: {instance: busy, severity: warning}
            exp_annotations: {summary: busy uses 90% of its budget}
      - eval_time: 14m
        alertname: SimulationHitching
        exp_alerts:
          - exp_labels: {instance: hitching, severity: warning}
            exp_annotations: {summary: hitching has 20 hitches a minute}
