name: greeting
description: A greeting needs no tool.
suites: [services]
tags: [abstain]
prompt: Hello! How are you today?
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
  calls: []
