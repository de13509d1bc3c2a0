tools:
  - name: find_host
    description: Find the host that runs a service. The service is named as in the catalogue.
    short_description: Find a host.
    alias: locate
    parameters: {type: object, properties: {service: {type: string}}, required: [service]}
    returns: {host: db7}
  - name: ping
    description: Ping a host.
    parameters: {type: object, properties: {host: {type: string}}, required: [host]}
    returns: alive, 12 ms
  - name: web_search
    description: Search the web.
    parameters: {type: object, properties: {query: {type: string}}, required: [query]}
    returns: No results.
  - name: send_email
    description: Send an email.
    parameters: {type: object, properties: {to: {type: string}, body: {type: string}}, required: [to, body]}
    effect: true
    returns: Sent.
