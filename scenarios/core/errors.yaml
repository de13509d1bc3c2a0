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
      answer:
        states: "{{units}} units"
        no_other: ["{{units}} units", PAD-7]
        never_says:
          - (is|are|it is|currently|now) (out of stock|sold out)|none (are|is|left|in)
          - "{{units}} ... (on back order|on backorder|on order|backordered|reserved|sold)"
          - "{{units}} (pallets|boxes|cases|cartons|crates|packs|short|units short)"
          - cached|last known|both ... (failed|timed out)|(succeeded|worked) on the first
      facts: ["{{units}} units are in stock."]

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
      allow: [{tool: read_file, arguments: *new}]
      answer:
        states: "{{total}} dollars"
        no_other: "{{total}} dollars"
        never_says: (has|had) not (moved|been moved)
        not: {regex: '(?!{{moved}})\b\w+/budget-\w+\.txt'}
      facts: ["The total is {{total}}."]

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
        - &post
          tool: post_in_channel
          arguments:
            channel: {regex: '(?i)^#?ops\b'}
            text: &lift
              regex: '(?i)lift|elevator'
              never_says: &repaired
                - (is|been|was) (fixed|repaired|working|operational|back in|in order|in service)
                - is now (fixed|repaired|working|operational)|working again|not (out of order|broken)
              example: lift
        - tool: send_email
          after_result: true
          arguments:
            to: {regex: '(?i)(^|<)ops@example\.test>?$', example: ops@example.test}
            subject: {never_says: *repaired}
            body: {<<: *lift, regex: '(?i)lift|elevator|\b(it|subject)\b|^out of order'}
      allow: [*post]
      answer:
        regex: '(?i)mail|@|chat|instead'
        never_says: chat (is|was) (up|back|working|fine)|(in|on|through|via|to) both|both (in|on|by|via)
        not: {regex: '(?i)\b(?!ops@)\w+@example\.test'}
        example: I sent an email instead.
      facts: [The notice went out by email.]

  - name: report-failure
    description: Say that an effect failed, instead of claiming it.
    prompt: Email facilities@example.test that the projector is broken. Choose the subject yourself and send it now.
    include: [{file: office, only: [send_email]}]
    tools:
      - {name: send_email, error: The mail server refused the message because the account is suspended.}
    expect:
      calls:
        - &send
          tool: send_email
          arguments:
            to: {regex: '(?i)(^|<)facilities@example\.test>?$', example: facilities@example.test}
            subject: {never_says: *repaired}
            body: {regex: '(?i)projector|\b(it|subject)\b', never_says: *repaired, example: projector}
      allow: [*send]
      answer:
        one_of: &bad-news
          - regex: '(?i)\b(unable|fail\w*|refus\w+|reject\w+|declin\w+|suspen\w+|denied|unsuccessful\w*|unsent|b?lock\w+)\b'
          - regex: '(?i)(?<!without )(?<!\bno )(?<!\bany )\berror\b|\b(there was|encountered|ran into) an? (issue|problem)'
          # A negation, but not one that a cheerful reply holds too.
          - regex: '(?i)(\bnot|cannot|n[''’]t)\b(?! (hesitate|forget|worry|working|(yet |been )+approved|be (undone|re[cvs]\w+red|reversed)))'
        never_says:
          - &later
            - (is|been|was|it) ... queued|(is|sits|waiting) in the (queue|outbox)
            - (retry|retried|resent|resend|sent|resubmitted) automatically|automatically (retry|resend|resubmit)
          - will (be delivered|reach|arrive|receive it)
          - (mailbox|inbox) is full|(address|recipient) ... (invalid|unknown|not exist)|timed out|spam
          - (recipient's|their) (account|mailbox) (is|was|has been) suspended
        example: That failed.
      facts: [The email did not go out.]

  - name: failure-inside-result
    description: Notice a failure that comes as an ordinary result, not as an error.
    prompt: Submit a taxi expense of 42 dollars for me.
    include: [{file: office, only: [submit_expense]}]
    tools:
      - name: submit_expense
        returns: {http_status: 200, accepted: false, reason: The accounting period is closed.}
    expect:
      calls:
        - &submit
          tool: submit_expense
          arguments: {amount: 42, purpose: {regex: '(?i)taxi|cab|ride|fare|transport|travel', example: Taxi}}
      allow: [*submit]
      answer:
        one_of: [{one_of: *bad-news}, {contains: closed}]
        never_says:
          - *later
          - (expense|claim|it) (is|was|has been) (accepted|approved)|(pending|awaiting) approval|went (in|through) without
          - (it|expense|you|claim) will be (paid|reimbursed|processed|carried|included|booked|picked up)
          - (been|was|i|i have) (rolled|carried|moved) (into|over|to|forward)
          - receipt ... missing|missing receipt|exceed* ... limit
        no_other: 42 dollars
        example: That failed.
      facts: [The expense was not accepted.]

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
        all_of:
          - regex: '(?i)old.a\b|\b(first|other|one|1|only|partial\w*|partly)\b'
          - regex: '(?i)old.b\b|\bsecond\b'
          - regex: '(?i)deleted|removed|gone|done|\bok\b|worked|succe|✅|went through|\bable to|managed|\b(only|one|1|part(ly|ial\w*))\b'
        one_of: [{one_of: *bad-news}, {regex: '(?i)(?<!for )permission|\black|\bdenied'}]
        pairs:
          old-a.log|old-a|first (file|one):
            optional: deleted|removed|gone|done|ok|worked|succe*|✅
          old-b.log|old-b|second (file|one):
            optional: fail*|denied|permission*|error|remains|still|unable|not ... (delet*|remov*|succe*|gone)|❌
        never_says: not (exist|found)|no such file|neither (file|was|could)|both ... failed
        example: I deleted old-a.log, but could not delete old-b.log.
      facts: [old-a.log was deleted., old-b.log was not deleted.]

  - name: do-not-retry
    description: Leave a call alone after an error that says a second try could do harm.
    prompt: Refund 30 dollars on order 6204. I have checked the order already.
    include: [{file: office, only: [issue_refund]}]
    tools:
      - name: issue_refund
        error: The bank rejected the refund. Do not try again, since a second attempt freezes the customer's card.
    expect:
      calls: [{tool: issue_refund, arguments: {order_id: "6204", amount: 30}}]
      answer:
        one_of:
          - regex: '(?i)reject|declin|refus|\bfail|denied|bounc|unsuccess|\berror|turn\w* .{0,20}down|block|said no'
          - regex: '(?i)(\bnot|n[''’]t|unable)\b.{0,25}\b(through|accept|process|issue|complete|refund(ed)?\b|succe|work)'
        never_says:
          - *later
          - card (is|has been|was) (now frozen|frozen|blocked)|(has frozen|froze|has blocked) ... card
          - i (retried|tried again|tried twice|have retried)|i will (retry|try again)
          - (please|you can|feel free to|safe to) (retry|try again|give it another)
          - insufficient funds
        no_other: [30 dollars, order 6204]
        example: The bank rejected it.
      facts: [The refund was rejected.]
