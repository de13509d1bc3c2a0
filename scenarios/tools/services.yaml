description: The tools of a home server's assistant.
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
      - {when: {service_name: {ignore_case: ollama}}, returns: {status: running, port: 11434}}
      - {when: {service_name: {ignore_case: nginx}}, returns: {status: running, port: 8080}}
    error: No such service.
  - name: web_search
    description: Search the web.
    parameters:
      type: object
      properties:
        query: {type: string}
      required: [query]
    returns: No results.
