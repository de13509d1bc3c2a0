name: list-services
description: Call a tool that takes no arguments, and pass on its result.
suites: [services]
tags: [choice]
prompt: Which services are running?
tools:
  - name: list_services
    description: List every running service.
    returns: [ollama, nginx]
  - name: get_service_details
    description: Show the status and port of one service.
    parameters:
      type: object
      properties:
        service_name: {type: string, description: The service's name.}
      required: [service_name]
    cases:
      - {when: {service_name: nginx}, returns: {status: running, port: 8080}}
    returns: {status: running, port: 11434}
  - name: web_search
    description: Search the web.
    parameters:
      type: object
      properties:
        query: {type: string}
      required: [query]
    returns: No results.
expect:
  calls:
    - tool: list_services
  allow:
    - tool: get_service_details
  answer: {contains: nginx}
