# Example rules for `cachetriage watch --listen`, scraped as the job "cachetriage".
groups:
  - name: cachetriage
    rules:
      # No "for": a finding is already debounced. The counter catches one that ended between two scrapes.
      # The kind is no label, so that a new diagnosis does not page again.
      - alert: CacheIncident
        expr: >-
          cachetriage_state{state="incident"} == 1
          or increase(cachetriage_state_seconds_total{state="incident"}[2m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ with $labels.stack }}{{ . }}: {{ end }}a fault is loading MySQL"
          description: "Open cachetriage on {{ $labels.instance }} for the kind, the key, the query and the cure."

      - alert: CacheFault
        expr: sum without (kind, severity) (cachetriage_findings{severity="warning", kind!="expiry-wave"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "A fault that MySQL barely feels so far"

      - alert: CacheRefusingWrites
        expr: rate(cachetriage_refused_writes_total[2m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Redis refuses {{ $value | humanize }} writes a second"

      - alert: CacheExpiryWaveComing
        expr: cachetriage_next_wave_timestamp_seconds - time() < 600
        labels:
          severity: warning
        annotations:
          summary: "Many keys expire together in {{ $value | humanizeDuration }}"
          description: "cachetriage fix jitter spreads them."

      - alert: CacheThresholdCrossed
        expr: cachetriage_threshold_crossed == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.metric }} is past its threshold"

      - alert: MySQLConnectionsNearLimit
        expr: cachetriage_threads_connected / cachetriage_max_connections > 0.9
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of max_connections are in use"

      - alert: CachetriageBlind
        expr: cachetriage_state{state="blind"} == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "cachetriage on {{ $labels.instance }} cannot see its servers"

      - alert: CachetriageSilent
        expr: up{job="cachetriage"} == 0 or time() - cachetriage_last_poll_timestamp_seconds > 180
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "cachetriage on {{ $labels.instance }} has stopped polling"
