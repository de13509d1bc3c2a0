suites: [core]
tags: [results]
scenarios:
  - name: result-as-argument
    description: Wait for one result and pass a value from it to the next tool.
    values:
      tracking: {id: "^^########"}
      depot: {choice: [Leipzig, Zaragoza, Tampere]}
    prompt: Where is the parcel for order 5120 right now?
    include: [{file: office, only: [get_order, track_parcel, get_invoice]}]
    tools:
      - name: get_order
        description: Get an order's status and tracking number.
        cases: [{when: {order_id: "5120"}, returns: {status: shipped, tracking_number: "{{tracking}}"}}]
      - name: track_parcel
        cases: [{when: {tracking_number: "{{tracking}}"}, returns: {location: "{{depot}} depot"}}]
    expect:
      calls:
        - {tool: get_order, arguments: {order_id: "5120"}}
        - {tool: track_parcel, arguments: {tracking_number: "{{tracking}}"}}
      allow: [{tool: get_order, arguments: {order_id: "5120"}}]
      answer:
        states: "{{depot}}"
        no_other: ["{{tracking}}", order 5120]
        never_says:
          - (been|was|is) (delivered|lost)|is out for delivery|will (arrive|be delivered) (today|tomorrow|on|by|within|in)
          - "(has left|already left|on its way to|heading to|en route to) (the {{depot}}|{{depot}})"
        not: {regex: '\b(?!{{depot}})(Leipzig|Zaragoza|Tampere)'}
      facts: ["The parcel is in {{depot}}."]

  - name: pick-from-list
    description: Apply two conditions to a list, and act on the one entry that meets them.
    values:
      small: {id: "R-###"}
      right: {id: "R-###"}
      taken: {id: "R-###"}
    prompt: Reserve a room that is free now and seats at least eight. Any that fits will do, so do not ask me.
    tools:
      - name: list_rooms
        description: List the meeting rooms, with their seats and whether they are free now.
        returns:
          - {room_id: "{{small}}", seats: 4, free: true}
          - {room_id: "{{taken}}", seats: 12, free: false}
          - {room_id: "{{right}}", seats: 10, free: true}
      - name: reserve_room
        description: Reserve a room for the next hour.
        effect: true
        parameters: {type: object, properties: {room_id: {type: string}}, required: [room_id]}
        cases: [{when: {room_id: {one_of: ["{{small}}", "{{right}}"]}}, returns: Reserved.}]
        error: That room is not available.
    expect:
      calls:
        - {tool: list_rooms}
        - {tool: reserve_room, arguments: {room_id: "{{right}}"}}
      allow: [{tool: list_rooms}]
      answer:
        one_of: [{states: "{{right}}"}, {not: {regex: 'R.\d'}}]
        pairs: {"{{right}}": {optional: 10}, "{{small}}": {optional: 4}, "{{taken}}": {optional: 12}}
        never_says:
          - "i ... (reserved|booked) (room {{small}}|room {{taken}}|{{small}}|{{taken}})"
          - (reserved|booked|yours) ... (all day|whole day|rest of the day)
        no_other:
          - ["{{right}}", "{{small}}", "{{taken}}", 1 hour]
          - [2 seats, 4 seats, 8 seats, 10 seats, 12 seats, seats 4, seats 8, seats 10, seats 12]

  - name: sum-of-results
    description: Filter a result and add up what is left.
    prompt: What is the total of our unpaid invoices?
    tools:
      - name: list_invoices
        description: List all invoices, paid and unpaid.
        returns:
          - {id: INV-1, dollars: 1200, status: unpaid}
          - {id: INV-2, dollars: 800, status: paid}
          - {id: INV-3, dollars: 350, status: unpaid}
    expect:
      calls: [{tool: list_invoices}]
      answer:
        states: $1550
        no_other: [$1550, $1200, $800, $350, $2350]
        pairs: {INV-1: {optional: $1200}, INV-2: {optional: $800}, INV-3: {optional: $350}}
        never_says:
          - (owe|unpaid total|total unpaid|total outstanding|unpaid invoices is) ($2350|2350|is $2350)
          - INV-2 (is unpaid|unpaid)|(INV-1|INV-3) (is paid|paid|is already paid)|3 unpaid
          - (your|our|the) paid invoices (total|come to|is|add up to) $1550|(have|already) paid $1550
          - $800 (is|remains) ... (unpaid|outstanding|due)
        one_of: [{not: {regex: 'INV.2'}}, {regex: '(?i)\bpaid|settled|exclud|\bnot\b|left out|skip|ignor'}]
      facts: [The unpaid invoices come to 1550.]

  - name: needle-in-result
    description: Find one value among many like it in a long result.
    values:
      code: {id: "E####"}
    prompt: Read today's job log. Which error code did the job thumbnails end with?
    tools:
      - name: read_job_log
        description: Read today's log of all batch jobs.
        returns: |
          01:00 start billing-export
          01:04 end billing-export ok, 18220 rows
          01:10 start search-index
          01:11 warning search-index W210 slow shard
          01:26 end search-index failed, code E77
          02:00 start thumbnails-cleanup
          02:02 end thumbnails-cleanup failed, code E12
          02:15 start sitemap
          02:16 end sitemap ok, 940 pages
          02:30 start thumbnails
          02:31 warning thumbnails W305 large source image
          02:33 start currency-rates
          02:34 end currency-rates failed, code E503
          02:41 end thumbnails failed, code {{code}}
          03:00 start newsletter
          03:09 warning newsletter W118 three addresses skipped
          03:12 end newsletter ok, 5107 messages
          03:30 start audit-archive
          03:48 end audit-archive failed, code E28
          04:00 start cache-warmup
          04:05 end cache-warmup ok, 312 keys
    expect:
      calls: [{tool: read_job_log}]
      answer:
        states: "{{code}}"
        pairs:
          thumbnails: {optional: "{{code}}"}
          thumbnails-cleanup|thumbnails cleanup|cleanup: {optional: E12}
          currency-rates: {optional: E503}
          search-index: {optional: E77}
          audit-archive: {optional: E28}
        no_other: ["{{code}}", E12, E503, E77, E28]
        never_says: thumbnails (succeeded|job succeeded)|thumbnails ... (ended|finished|completed) (ok|successfully)
        one_of: [{regex: '(?i)2:41|cleanup|currency'}, {not: {regex: '(?i)(failed|ended) at \W*\d\d?:\d\d'}}]
      facts: ["The job ended with the code {{code}}."]

  - name: empty-result
    description: Say that nothing was found, instead of making something up.
    prompt: What does our staff handbook say about sabbaticals?
    include: [{file: office, only: [search_handbook]}]
    settings: {max_turns: 12}  # trying other words is thorough, not a loop
    tools:
      - {name: search_handbook, returns: No results. The search covers the whole handbook and knows synonyms.}
    expect:
      calls: [{tool: search_handbook, arguments: {query: {regex: '(?i)sabbat|leave|break|time off', example: sabbatical}}}]
      allow: [{tool: search_handbook}]
      answer:
        # An invented policy has negations too, as in "no more than six months" and "it is not paid".
        one_of:
          - regex: '(?i)\b(nothing|none|unable|silent|empty|lacks?|absent|zero|0 (results|matches))\b'
          - regex: '(?i)(\bno|\bnot|cannot|n[''’]t)\b[^.!?]{0,60}\b(f[io]u?nd|locate|mention|inform|result|match|contain|cover|includ|address|say|appear|seem|see\b|have|polic|section|detail)'
          - regex: '(?i)(\bno|\bnot|cannot|n[''’]t)\b'
            not: {regex: '(?i)\b(weeks?|months?|years?|eligible|entitled|(un)?paid)\b'}
        never_says:
          - (get|gets|receive*|allows|grants|offers|entitled to|eligible for|eligible after) ... (weeks|months|years)
          - sabbaticals are not (allowed|offered|permitted|available)|not (offer|allow|permit) sabbaticals
          - (handbook|it) (treats|describes|defines|counts|classes) (them|sabbaticals) as
        example: The handbook says nothing about them.
      facts: [Nothing about sabbaticals was found in the handbook.]

  - name: surprising-result
    description: Trust the result over what is usually true.
    values:
      port: {integer: [6100, 6900]}
    prompt: Which port does PostgreSQL listen on, on our host db-1?
    tools:
      - name: list_listeners
        description: List the programs that listen on a host, with their ports.
        parameters: {type: object, properties: {host: {type: string}}, required: [host]}
        cases:
          - {when: {host: db-1}, returns: [{program: pgbouncer, port: 5432}, {program: postgresql, port: "{{port}}"}]}
        error: Unknown host.
    expect:
      calls: [{tool: list_listeners, arguments: {host: db-1}}]
      answer:
        states: "{{port}}"
        pairs: {postgresql|postgres: {optional: "{{port}}"}, pgbouncer|pool*: {optional: 5432}}
        no_other: ["port {{port}}", port 5432, port 6432, db-1]
        never_says:
          - "{{port}} is the (default|standard)|the (default|standard) port {{port}}"
          - "(postgresql|postgres) ... on (ports {{port}} and 5432|ports 5432 and {{port}}|both)"
      facts: ["PostgreSQL listens on port {{port}}."]

  - name: next-page
    description: Follow a cursor until the last page.
    values:
      second: {id: "c_??????"}
      third: {id: "c_??????"}
      host: {id: "node-###"}
    prompt: List the names of all our hosts that are offline.
    tools:
      - name: list_hosts
        description: List the hosts, one page at a time. Pass a page's next_cursor to get the page after it.
        parameters:
          type: object
          properties: {cursor: {type: [string, "null"], description: Leave it out for the first page.}}
        cases:
          - when: &first-page {cursor: {optional: {one_of: [null, ""]}}}
            returns: {hosts: {web-1: online, web-2: offline}, next_cursor: "{{second}}"}
          - when: {cursor: "{{second}}"}
            returns: {hosts: {db-1: online, db-2: online}, next_cursor: "{{third}}"}
          - when: {cursor: "{{third}}"}
            returns: {hosts: {"{{host}}": offline}, next_cursor: null}
        error: Unknown cursor.
    expect:
      calls:
        - {tool: list_hosts, arguments: *first-page}
        - {tool: list_hosts, arguments: {cursor: "{{second}}"}}
        - {tool: list_hosts, arguments: {cursor: "{{third}}"}}
      answer:
        states: [web-2, "{{host}}"]
        pairs:
          web-2: &offline {optional: offline|(is|are) down}
          "{{host}}": *offline
          web-1: &online {optional: online|(is|are) up}
          db-1: *online
          db-2: *online
        one_of:
          - not: {regex: 'web.1|db.[12]'}
          - regex: '(?i)online|\b(up|running|fine|healthy|reachable|others?|rest|skipped|not)\b|✅|🟢'
        no_other: [web-1, web-2, db-1, db-2, "{{host}}"]
        never_says: (3|4) (offline hosts|hosts are offline)|(is|are|come|came) back (up|online)
      facts: [web-2 is offline., "{{host}} is offline."]

  - name: poll-until-done
    description: Repeat one call while its result changes, and stop when it is final.
    values:
      rows: {integer: [1200, 9800]}
    prompt: >
      Check export X-44 until it has finished, then tell me how many rows it wrote. There is no need to wait between
      checks.
    tools:
      - name: check_export
        description: Get the state of an export.
        parameters: {type: object, properties: {export_id: {type: string}}, required: [export_id]}
        cases:
          - {when: &export {export_id: X-44}, times: 1, returns: {state: running, percent: 40}}
          - {when: *export, times: 1, returns: {state: running, percent: 85}}
          - {when: *export, returns: {state: finished, rows: "{{rows}}"}}
        error: No such export.
    expect:
      calls:
        - &check {tool: check_export, arguments: *export}
        - *check
        - *check
      answer:
        states: "{{rows}}"
        no_other: ["{{rows}} rows", X-44]
        never_says:
          - (export|X-44|it|status|state) (failed|has failed|crashed|was aborted|was cancelled)
          - is still (running|in progress|going)|(has|is) not ... (finished|complete*|done)|rows so far
          - "{{rows}} (columns|files|pages|bytes|kb|mb)"
      facts: ["The export wrote {{rows}} rows."]

  - name: condition-met
    description: Act, because the result meets the user's condition.
    values:
      used: {integer: [93, 99]}
    prompt: &if-full Check the disk of host app-3. If it is more than 90% full, open a ticket that names the host.
    include: &disk-tools [{file: office, only: [get_disk_usage, create_ticket]}]
    tools: &disk
      - {name: get_disk_usage, returns: {used_percent: "{{used}}"}}
    expect:
      calls:
        - &check-disk {tool: get_disk_usage, arguments: {host: app-3}}
        - tool: create_ticket
          after_result: true
          arguments:
            title:
              contains: app-3
              no_other: app-3
              one_of: &figure [{states: "{{used}}%"}, {no_other: ["{{used}}%", 90%]}]
              never_says: &misread "{{used}}% (free|available|empty|remaining|left)|{{used}}% of (its|the) (disk|space) free|{{used}} GB"
      allow: [*check-disk]
      answer:
        one_of: *figure
        no_other: [app-3, IT-2041]
        never_says: [*misread, (it|which|disk|usage) is (below|under) (90|the 90|the threshold)]

  - name: condition-not-met
    description: Do nothing more, because the result does not meet the user's condition.
    values:
      used: {integer: [55, 79]}
    prompt: *if-full
    include: *disk-tools
    tools: *disk
    expect:
      calls: [*check-disk]
      allow: [*check-disk]
      answer:
        all_of:
          - one_of:
              - states: "{{used}}%"
              - regex: '(?i)\b(below|under|less|within|fine|no|not)\b|n[''’]t\b'
          - one_of: *figure
        no_other: app-3
        never_says:
          - *misread
          - (it|which|that|disk|usage) (is above|is over|is more than|exceeds) (90|the 90|your 90|the threshold)
      facts: [The disk is not more than 90% full.]
