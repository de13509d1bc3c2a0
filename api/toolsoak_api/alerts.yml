# Prometheus alert rules for toolsoak's nightly sweeps. Name this file under `rule_files`.
groups:
  - name: toolsoak
    rules:
      # What is watched: every schedule, and what cron starts under a name that begins with "nightly".
      - record: toolsoak:watched_night
        expr: toolsoak_night{scheduled="true"} or toolsoak_night{name=~"nightly.*"}

      - alert: ToolsoakNightMissed
        expr: toolsoak:watched_night{state="missed"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} did not run. `toolsoak gate {{ $labels.name }}` names the missed runs."

      # Nothing tells toolsoak when cron should have started a sweep, so this goes by age.
      - alert: ToolsoakNightMissed
        expr: |
          time() - toolsoak_night_start_time_seconds{scheduled="false"} > 26 * 3600
          and ignoring (state) toolsoak:watched_night{state=~"good|running"}
        for: 10m
        labels: {severity: warning, state: missed}
        annotations:
          summary: "{{ $labels.name }} has not run for {{ $value | humanizeDuration }}."

      # It waits out a worker's restart, or the pull of a model.
      - alert: ToolsoakNightBroken
        expr: toolsoak:watched_night{state="broken"} == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} was not run and scored in full. `toolsoak gate {{ $labels.name }}` says why."

      - alert: ToolsoakNightWorse
        expr: toolsoak:watched_night{state="worse"} == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.name }} got worse. `toolsoak gate {{ $labels.name }}` says where, and what changed."

      # Without the gauges, none of the alerts above could fire.
      - alert: ToolsoakNotScraped
        expr: absent(toolsoak_sweeps_open)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "toolsoak's /metrics cannot be read. Check `toolsoak serve` and its database."
