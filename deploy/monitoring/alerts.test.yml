rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a server in good health, with one failed save and a stray bad token
    interval: 1m
    input_series:
      - { series: 'up{job="portent"}', values: 1 1 0 1x20 }
      - { series: portent_load, values: 0.5x20 }
      - { series: portent_ticks_total, values: 0+1800x20 }
      - { series: portent_slipped_ticks_total, values: 0+1x20 }
      - { series: portent_room_panics_total, values: 0x20 }
      - { series: portent_rooms_over_budget_total, values: 0x20 }
      - { series: 'portent_refusals_total{reason="unauthorized"}', values: 0+1x20 }
      - { series: portent_store_failures_total, values: 0 0 1x20 }
      - { series: portent_checkpoint_failures_total, values: 0x20 }
      - { series: portent_claims_lost_total, values: 0x20 }
      - { series: portent_recording_failures_total, values: 0 0 1x20 }
      # A certificate of a year with eight days left, and one of six days that is new.
      - { series: 'portent_certificate_start_timestamp_seconds{instance="a"}', values: -31000000+0x20 }
      - { series: 'portent_certificate_end_timestamp_seconds{instance="a"}', values: 700000x20 }
      - { series: 'portent_certificate_start_timestamp_seconds{instance="b"}', values: 0x20 }
      - { series: 'portent_certificate_end_timestamp_seconds{instance="b"}', values: 518400x20 }
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []

  - name: each alert fires for each of its causes
    interval: 1m
    input_series:
      - { series: 'up{job="portent"}', values: 0x10 }
      - { series: 'portent_load{instance="a"}', values: 0.95x10 }
      - { series: 'portent_ticks_total{instance="b"}', values: 0+1800x10 }
      - { series: 'portent_slipped_ticks_total{instance="b"}', values: 0+60x10 }
      - { series: 'portent_room_panics_total{instance="a"}', values: 0x5 1x5 }
      - { series: 'portent_rooms_over_budget_total{instance="a"}', values: 0x10 }
      - { series: 'portent_room_panics_total{instance="b"}', values: 0x10 }
      - { series: 'portent_rooms_over_budget_total{instance="b"}', values: 0x5 1x5 }
      - { series: 'portent_refusals_total{reason="unauthorized"}', values: 0+60x10 }
      - { series: 'portent_store_failures_total{instance="a"}', values: 0+5x10 }
      - { series: 'portent_checkpoint_failures_total{instance="a"}', values: 0x10 }
      - { series: 'portent_store_failures_total{instance="b"}', values: 0x10 }
      - { series: 'portent_checkpoint_failures_total{instance="b"}', values: 0+5x10 }
      - { series: portent_claims_lost_total, values: 0x5 1x5 }
      - { series: portent_recording_failures_total, values: 0+5x10 }
      - { series: 'portent_certificate_start_timestamp_seconds{instance="a"}', values: -31000000+0x10 }
      - { series: 'portent_certificate_end_timestamp_seconds{instance="a"}', values: 600000x10 }
      - { series: 'portent_certificate_start_timestamp_seconds{instance="b"}', values: -432000+0x10 }
      - { series: 'portent_certificate_end_timestamp_seconds{instance="b"}', values: 86400x10 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PortentDown"}', value: 1 }
          - { labels: '{alertname="PortentOverloaded"}', value: 2 }
          - { labels: '{alertname="PortentRoomsFail"}', value: 2 }
          - { labels: '{alertname="PortentTokensRefused"}', value: 1 }
          - { labels: '{alertname="PortentCannotSave"}', value: 2 }
          - { labels: '{alertname="PortentClaimLost"}', value: 1 }
          - { labels: '{alertname="PortentCannotRecord"}', value: 1 }
          - { labels: '{alertname="PortentCertificateEnds"}', value: 2 }
