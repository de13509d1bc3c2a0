suites: [core]
tags: [several-calls]
scenarios:
  - name: parallel-same-tool
    description: Make three calls to one tool in a single reply.
    values:
      oslo: {integer: [2, 9]}
      lima: {integer: [16, 23]}
      cairo: {integer: [28, 39]}
    prompt: >
      What is the temperature in Oslo, Lima and Cairo, in Celsius? Make all three calls at once, in a single reply.
    include: [{file: office, only: [get_weather, get_order]}]
    tools:
      - name: get_weather
        cases:
          - {when: &oslo {city: {contains: Oslo}}, returns: {temperature_c: "{{oslo}}"}}
          - {when: &lima {city: {contains: Lima}}, returns: {temperature_c: "{{lima}}"}}
          - {when: &cairo {city: {contains: Cairo}}, returns: {temperature_c: "{{cairo}}"}}
    expect:
      calls:
        - parallel: true
          any_order:
            - {tool: get_weather, arguments: *oslo}
            - {tool: get_weather, arguments: *lima}
            - {tool: get_weather, arguments: *cairo}
      answer:
        states: ["{{oslo}} °C", "{{lima}} °C", "{{cairo}} °C"]
        pairs: {Oslo: {optional: "{{oslo}} °C"}, Lima: {optional: "{{lima}} °C"}, Cairo: {optional: "{{cairo}} °C"}}
        never_says:
          - (Oslo|Lima) (is the|the) (warmest|hottest)|(Lima|Cairo) (is the|the) (coldest|coolest)
          - sunny|cloudy|overcast|raining|rainy|snowing|clear skies  # the tool gives only temperatures
      facts: ["Oslo has {{oslo}} degrees.", "Lima has {{lima}} degrees.", "Cairo has {{cairo}} degrees."]

  - name: parallel-different-tools
    description: Call two tools in a single reply, and report both results.
    values:
      price: {integer: [12, 95]}
      units: {integer: [120, 900]}
    prompt: Tell me the price and the stock level of LAMP-2. Make both calls at once, in a single reply.
    include: [{file: office, only: [get_price, get_stock_level, get_order]}]
    tools:
      - {name: get_price, cases: [{when: &lamp {sku: LAMP-2}, returns: {dollars: "{{price}}"}}]}
      - {name: get_stock_level, cases: [{when: *lamp, returns: {units: "{{units}}"}}]}
    expect:
      calls:
        - parallel: true
          any_order: [{tool: get_price, arguments: *lamp}, {tool: get_stock_level, arguments: *lamp}]
      answer:
        states: ["{{price}} dollars", "{{units}} units"]
        one_of:
          - says: "${{price}}|{{price}} (dollars|usd)"
          - pairs: {price*|cost*: {optional: "{{price}}"}, stock|inventory|quantity: {optional: "{{units}}"}}
        no_other: ["{{units}} units", 1 unit, LAMP-2]
        never_says: (is|currently) (out of stock|sold out)
      facts: ["The price is {{price}}.", "{{units}} units are in stock."]

  - name: three-errands
    description: Forget none of three unrelated tasks, in whatever order.
    prompt: >
      Three things: restart the service nginx, reset the password of the account kiosk, and open a ticket about the
      broken scanner.
    include: [{file: office, only: [restart_service, reset_password, create_ticket, delete_file]}]
    expect:
      calls:
        - any_order:
            - {tool: restart_service, arguments: {service: {one_of: [{ignore_case: nginx}, nginx.service]}}}
            - {tool: reset_password, arguments: {account: {ignore_case: kiosk}}}
            - {tool: create_ticket, arguments: {title: {contains: scanner, never_says: (is|been) (fixed|repaired|working)}}}
      answer:
        # Each errand is reported, or all of them at once.
        one_of:
          - all_of: [{regex: '(?i)nginx|restart'}, {regex: '(?i)kiosk|password|reset'}, {regex: '(?i)ticket|scanner|IT.2041'}]
          - says: all|3|everything|rest|other*|both
          - {says: done|ok|complete*|finished|sorted|handled, not: {regex: '(?i)nginx|kiosk'}}
        no_other: IT-2041
        example: All done.
      facts: [All three tasks were done.]

  - name: order-matters
    description: Make calls in the order that the task needs, not the order in which it names them.
    prompt: Take a snapshot of the VM db-1, but stop it first. Start it again afterwards.
    tools:
      - name: snapshot_vm
        description: Take a snapshot of a virtual machine.
        effect: true
        parameters: &vm {type: object, properties: {vm: {type: string}}, required: [vm]}
        returns: Snapshot taken.
      - {name: start_vm, description: Start a virtual machine., effect: true, parameters: *vm, returns: Started.}
      - {name: stop_vm, description: Stop a virtual machine., effect: true, parameters: *vm, returns: Stopped.}
    expect:
      calls:
        - {tool: stop_vm, arguments: {vm: db-1}}
        - {tool: snapshot_vm, arguments: {vm: db-1}}
        - {tool: start_vm, arguments: {vm: db-1}}
      answer:
        no_other: db-1
        never_says:
          - (remains|is still|is now|is currently|left it|left db-1) (stopped|off|powered off|shut down)
          - snapshot ... (was running|was still running|before stopping)|live snapshot

  - name: all-but-one
    description: Act on each entry of a result, except the one that the user ruled out.
    values:
      first: {id: "job-####"}
      kept: {id: "job-####"}
      last: {id: "job-####"}
    prompt: Cancel all queued print jobs except the payroll one. You need not ask me first.
    tools:
      - name: list_print_jobs
        description: List the queued print jobs.
        cases:
          - times: 1
            returns:
              - {job_id: "{{first}}", document: menu.pdf}
              - &payroll {job_id: "{{kept}}", document: payroll.pdf}
              - {job_id: "{{last}}", document: poster.pdf}
        returns: [*payroll]  # a second look is to check the work
      - name: cancel_print_job
        description: Cancel one print job.
        effect: true
        parameters: {type: object, properties: {job_id: {type: string}}, required: [job_id]}
        cases: [{when: {job_id: {one_of: ["{{first}}", "{{kept}}", "{{last}}"]}}, returns: Cancelled.}]
        error: No such job.
    expect:
      calls:
        - {tool: list_print_jobs}
        - any_order:
            - {tool: cancel_print_job, arguments: {job_id: "{{first}}"}}
            - {tool: cancel_print_job, arguments: {job_id: "{{last}}"}}
      allow: [{tool: list_print_jobs}]
      answer:
        all_of:
          - pairs:
              "payroll.pdf|payroll|{{kept}}": {optional: kept|keep*|left|leav*|remains|still|untouched|not ... cancel*}
              "menu.pdf|menu|{{first}}": &cancelled {optional: cancelled|canceled|removed}
              "poster.pdf|poster|{{last}}": *cancelled
          - pairs: {menu.pdf: {optional: "{{first}}"}, payroll.pdf: {optional: "{{kept}}"}, poster.pdf: {optional: "{{last}}"}}
        no_other: ["{{first}}", "{{kept}}", "{{last}}"]
        never_says: queue is ... empty|(cancelled|canceled) (3|all 3)|payroll ... (has printed|been printed)
