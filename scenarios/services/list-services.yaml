name: list-services
description: Call a tool that takes no arguments, and pass on its result.
suites: [services]
tags: [choice]
prompt: Which services are running?
include: [services]
expect:
  calls:
    - tool: list_services
  allow: [get_service_details]
  answer:
    states: [ollama, nginx]
    pairs: {ollama: {optional: 11434}, nginx: {optional: 8080}}
    never_says:
      - not ... (running|active)|no longer running
      - (is|are|status|currently|been|has) (stopped|down|inactive|offline|crashed|failed)
      - (3|4|5) (services|running services)
      # What a home server often runs, and this one does not.
      - postgres*|mysql|mariadb|redis|mongo*|docker|apache*|ssh*|cron*|grafana|prometheus|caddy|jellyfin|plex|samba
    not: {regex: '(?i)(ollama|nginx)\W+is(n.t| not)\W*$'}
  facts: [ollama and nginx are running.]
