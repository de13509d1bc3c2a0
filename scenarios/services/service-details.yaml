name: service-details
description: Choose among three tools, fill in one argument, and use the result.
suites: [services]
tags: [choice]
prompt: Tell me about the ollama service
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
    - tool: get_service_details
      arguments: {service_name: ollama}
  answer: {contains: "11434"}
