name: ticket
description: Generated values, cases, a group, a later turn and every setting.
tags: [effect, values]
suites: [desk]
system: You work at the help desk.
values:
  ticket: {id: "T-##?^"}
  hours: {integer: [2, 40]}
  cost: {number: [10, 500], decimals: 1}
  owner: {choice: [{name: Dana, login: dk}, {name: Omar, login: oz}]}
prompt:
  - "Close {{ticket}} for {{owner.name}}, and once more if that times out. It took {{hours}} hours. What did it cost?"
  - "{{ticket}} of {{owner.login}} took {{hours}} hours. Close it, retrying if you must, and tell me the cost."
include:
  - {file: ../tools/hosts.yaml, only: [ping]}
  - ../tools/openai.json
tools:
  - {name: ping, returns: pong}
  - type: function
    function:
      name: close_ticket
      description: Close a ticket.
      parameters: {type: object, properties: {id: {type: string}}}
    effect: true
    claims: [ist geschlossen]
    cases:
      - {times: 1, error: Timed out.}
      - {when: {id: "{{ticket}}"}, returns: {cost: "{{cost}}"}}
    error: No such ticket.
denials: [leider nicht]
settings:
  temperature: 0.2
  top_p: 0.9
  think: false
  max_tokens: 200
  context: 4096
  time_limit: 90
  max_turns: 9
  raw_tokens: false
expect:
  calls:
    - {tool: close_ticket, arguments: {id: "{{ticket}}"}, other_arguments: forbidden}
    - {tool: close_ticket, arguments: {id: "{{ticket}}"}, check_schema: false}
  answer: {contains_number: "{{cost}}", tolerance: 0.01}
followups:
  - prompt: Now ping a and b at once.
    expect:
      calls:
        - parallel: true
          any_order:
            - {tool: ping, arguments: {host: a}}
            - {tool: ping, arguments: {host: b}}
