# `promtool test rules alerts.test.yml` tests these.
groups:
  - name: portent
    rules:
      - alert: PortentDown
        expr: up{job="portent"} == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: The server does not answer. }
      - alert: PortentOverloaded
        expr: portent_load > 0.9 or rate(portent_slipped_ticks_total[5m]) > 0.01 * rate(portent_ticks_total[5m])
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "A worker is busy nearly all the time, or rooms skip ticks." }
      - alert: PortentRoomsFail
        expr: increase(portent_room_panics_total[10m]) + increase(portent_rooms_over_budget_total[10m]) > 0
        labels: { severity: warning }
        annotations: { summary: A room was closed by a panic or for its work. The log has the cause. }
      - alert: PortentTokensRefused
        expr: rate(portent_refusals_total{reason="unauthorized"}[5m]) > 0.2
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Tokens are being refused, as when a key was removed too early. The log says why." }
      - alert: PortentCannotSave
        expr: increase(portent_store_failures_total[2m]) + increase(portent_checkpoint_failures_total[2m]) > 0
        for: 3m
        labels: { severity: critical }
        annotations: { summary: Characters or checkpoints are not being written. }
      - alert: PortentClaimLost
        expr: increase(portent_claims_lost_total[10m]) > 0
        labels: { severity: warning }
        annotations: { summary: A room ended because one of its characters was taken elsewhere. }
      - alert: PortentCannotRecord
        expr: increase(portent_recording_failures_total[2m]) > 0
        for: 3m
        labels: { severity: warning }
        annotations: { summary: Recordings are not being written. }
      - alert: PortentCertificateEnds
        expr: >-
          portent_certificate_end_timestamp_seconds - time()
          < clamp_max((portent_certificate_end_timestamp_seconds - portent_certificate_start_timestamp_seconds) / 4, 7 * 86400)
        labels: { severity: warning }
        annotations: { summary: "The certificate has expired, or is in its last week and the last quarter of its life." }
