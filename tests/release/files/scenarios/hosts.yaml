suites: [hosts]
include: [../tools/hosts.yaml]
scenarios:
  - name: greet
    prompt: Hello!
    expect: {calls: []}
  - name: ping
    prompt: Ping db7.
    expect:
      calls: &ping
        - {tool: ping, arguments: {host: db7}}
      answer: {contains: "12"}
  - name: chain
    prompt: Find the host of the service db, and ping it.
    phases:
      - {name: find, tools: [find_host, web_search], calls: 1}
      - {name: reach, tools: [ping], calls: 1}
    expect:
      calls:
        - {tool: find_host, arguments: {service: db}}
        - *ping
      allow: [{tool: web_search}]
      answer: {contains: "12"}
  - name: news
    prompt: Email ops@example.test the news.
    expect:
      calls: [{tool: send_email, arguments: {to: ops@example.test}}]
