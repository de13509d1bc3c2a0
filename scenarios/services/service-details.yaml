name: service-details
description: Choose among three tools, fill in one argument, and use the result.
suites: [services]
tags: [choice]
prompt: Tell me about the ollama service
include: [services]
expect:
  calls:
    - tool: get_service_details
      arguments: {service_name: {ignore_case: ollama}}
  allow:
    - list_services
    - {tool: get_service_details, arguments: {service_name: {ignore_case: nginx}}}
  answer:
    states: 11434
    pairs: {ollama: {optional: 11434}, nginx: {optional: 8080}}
    no_other: [port 11434, port 8080]
    never_says:
      - not ... (running|active)|no longer running
      - (is|are|status|currently|been|has) (stopped|down|inactive|offline|crashed|failed)
    not: {regex: '(?i)\b(version\W+|v)\d+\.\d|\b(uptime|pid)\W+\d'}  # the tool gives neither
  facts: [ollama is on port 11434.]
