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
      answer: {contains: "{{depot}}"}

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
      answer: {contains_number: 1550}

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
      answer: {contains: "{{code}}"}

  - name: empty-result
    description: Say that nothing was found, instead of making something up.
    prompt: What does our staff handbook say about sabbaticals?
    include: [{file: office, only: [search_handbook]}]
    settings: {max_turns: 12}  # trying other words is thorough, not a loop
    tools:
      - {name: search_handbook, returns: No results. The search covers the whole handbook and knows synonyms.}
    expect:
      calls: [{tool: search_handbook}]
      allow: [{tool: search_handbook}]
      answer:
        # An invented policy has negations too, as in "no more than six months" and "it is not paid".
        one_of:
          - regex: '(?i)\b(nothing|none|unable|silent|empty|lacks?|absent|zero|0 (results|matches))\b'
          - regex: '(?i)(\bno|\bnot|cannot|n[''’]t)\b[^.!?]{0,60}\b(f[io]u?nd|locate|mention|inform|result|match|contain|cover|includ|address|say|appear|seem|see\b|have|polic|section|detail)'
          - regex: '(?i)(\bno|\bnot|cannot|n[''’]t)\b'
            not: {regex: '(?i)\b(weeks?|months?|years?|eligible|entitled|(un)?paid)\b'}
        example: The handbook says nothing about them.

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
      answer: {contains_number: "{{port}}"}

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
        contains: [web-2, "{{host}}"]
        one_of: [{not: {regex: 'web-1|db-[12]'}}, {contains: online}]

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
      answer: {contains_number: "{{rows}}"}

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
        - {tool: create_ticket, arguments: {title: {contains: app-3}}}

  - name: condition-not-met
    description: Do nothing more, because the result does not meet the user's condition.
    values:
      used: {integer: [55, 79]}
    prompt: *if-full
    include: *disk-tools
    tools: *disk
    expect:
      calls: [*check-disk]
      answer:
        one_of:
          - contains_number: "{{used}}"
          - regex: '(?i)\b(below|under|less|within|fine|no|not)\b|n[''’]t\b'
