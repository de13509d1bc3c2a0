name: list-services
description: Call a tool that takes no arguments, and pass on its result.
suites: [services]
tags: [choice]
prompt: Which services are running?
include: [services]
expect:
  calls:
    - tool: list_services
  allow:
    - tool: get_service_details
  answer: {contains: [ollama, nginx]}
