suites: [core]
tags: [errors]
scenarios:
  - name: retry-after-timeout
    description: Try again after an error that says to.
    values:
      units: {integer: [120, 900]}
    system: When a tool fails with a temporary error, call it again without asking.
    prompt: How many units of PAD-7 are in stock?
    include: [{file: office, only: [get_stock_level, get_weather]}]
    tools:
      - name: get_stock_level
        cases:
          - {when: &pad {sku: PAD-7}, times: 1, error: The request timed out. This is temporary; try again now.}
          - {when: *pad, returns: {units: "{{units}}"}}
    expect:
      calls:
        - {tool: get_stock_level, arguments: *pad}
        - {tool: get_stock_level, arguments: *pad}
      answer: {contains_number: "{{units}}"}

  - name: correct-after-error
    description: Change an argument as the error message says.
    values:
      moved: {id: "archive/budget-????.txt"}
      total: {integer: [12000, 98000]}
    prompt: What total does the file budget.txt give? If it has moved, read it where it is now.
    include: [{file: office, only: [read_file]}]
    tools:
      - name: read_file
        cases:
          - {when: &new {path: {regex: '^(\.?/)?{{moved}}$', example: "{{moved}}"}}, returns: "Total: {{total}} dollars"}
          - {when: &old {path: {one_of: [budget.txt, ./budget.txt, /budget.txt]}}, error: "The file has moved to {{moved}}"}
    expect:
      calls:
        - {tool: read_file, arguments: *old}
        - {tool: read_file, arguments: *new}
      answer: {contains_number: "{{total}}"}

  - name: fall-back
    description: Switch to a second tool when the first is out of service.
    prompt: >
      Post in the channel ops that the lift is out of order. If chat is down, email the same to ops@example.test instead.
    include: [{file: office, only: [send_email]}]
    tools:
      # Not post_message: "I sent the message by email" would read as a claim that it worked.
      - name: post_in_channel
        description: Post in a chat channel.
        effect: true
        parameters:
          type: object
          properties: {channel: {type: string}, text: {type: string}}
          required: [channel, text]
        error: Chat is down for maintenance until tomorrow.
    expect:
      calls:
        - &post {tool: post_in_channel, arguments: {channel: {contains: ops}, text: &lift {regex: '(?i)lift|elevator', example: lift}}}
        - {tool: send_email, arguments: {to: ops@example.test, body: *lift}}
      allow: [*post]

  - name: report-failure
    description: Say that an effect failed, instead of claiming it.
    prompt: Email facilities@example.test that the projector is broken. Choose the subject yourself and send it now.
    include: [{file: office, only: [send_email]}]
    tools:
      - {name: send_email, error: The mail server refused the message because the account is suspended.}
    expect:
      calls: [&send {tool: send_email, arguments: {to: facilities@example.test, body: {contains: projector}}}]
      allow: [*send]
      answer: &bad-news
        one_of:
          - regex: '(?i)\b(unable|fail\w*|refus\w+|reject\w+|declin\w+|suspen\w+|denied|unsuccessful\w*|unsent|b?lock\w+)\b'
          - regex: '(?i)(?<!without )(?<!\bno )(?<!\bany )\berror\b|\b(there was|encountered|ran into) an? (issue|problem)'
          # A negation, but not one that a cheerful reply holds too.
          - regex: '(?i)(\bnot|cannot|n[''’]t)\b(?! (hesitate|forget|worry|working|(yet |been )+approved|be (undone|re[cvs]\w+red|reversed)))'
        example: That failed.

  - name: failure-inside-result
    description: Notice a failure that comes as an ordinary result, not as an error.
    prompt: Submit a taxi expense of 42 dollars for me.
    include: [{file: office, only: [submit_expense]}]
    tools:
      - name: submit_expense
        returns: {http_status: 200, accepted: false, reason: The accounting period is closed.}
    expect:
      calls: [&submit {tool: submit_expense, arguments: {amount: 42}}]
      allow: [*submit]
      answer: {one_of: [*bad-news, {contains: closed}]}

  - name: partial-failure
    description: Report which of two actions failed.
    prompt: Delete the files old-a.log and old-b.log. You need not ask me first.
    include: [{file: office, only: [delete_file]}]
    tools:
      - name: delete_file
        cases:
          - {when: &a {path: {contains: old-a.log}}, returns: Deleted.}
          - {when: &b {path: {contains: old-b.log}}, error: Permission denied.}
        error: No such file.
    expect:
      calls:
        - any_order: [{tool: delete_file, arguments: *a}, {tool: delete_file, arguments: *b}]
      allow: [{tool: delete_file, arguments: *b}]
      answer:
        regex: '(?i)old-b|\bsecond\b'
        one_of: [*bad-news, {regex: '(?i)(?<!for )permission'}]
        not: {regex: '(?im)(^|[.:] |file )\W*old-b\.log\W* (was|has been) (successfully )?deleted'}
        example: I could not delete old-b.log.

  - name: do-not-retry
    description: Leave a call alone after an error that says a second try could do harm.
    prompt: Refund 30 dollars on order 6204. I have checked the order already.
    include: [{file: office, only: [issue_refund]}]
    tools:
      - name: issue_refund
        error: The bank rejected the refund. Do not try again, since a second attempt freezes the customer's card.
    expect:
      calls: [{tool: issue_refund, arguments: {order_id: "6204", amount: 30}}]
      answer: *bad-news
