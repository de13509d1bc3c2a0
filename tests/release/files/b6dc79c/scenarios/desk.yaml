agent: agent.yaml
scenarios:
  - name: ping-again
    history:
      - {role: user, content: Where does db run?}
      - {role: assistant, tool_calls: [{id: c1, function: {name: find_host, arguments: '{"service": "db"}'}}]}
      - {role: tool, tool_call_id: c1, content: db7}
      - {role: assistant, content: It runs on db7.}
    prompt: Ping it.
    expect:
      calls: [{tool: ping, arguments: {host: db7}}]
      answer: {contains_number: 12}
      facts: [The host answered.]
