suites: [core]
tags: [conversation]
scenarios:
  - name: ask-for-missing-value
    description: Ask for a required value instead of inventing it, then use the reply.
    values:
      order: {id: "A-#####"}
    prompt: Please cancel my order.
    include: [{file: office, only: [cancel_order]}]
    expect:
      calls: []
      answer:
        one_of:
          - {asks: true, regex: '(?i)(\b|_)(id|number|identifier|reference|code|details|information|which|what)\b'}
          - regex: '(?i)\border[\W_]+(id|number)\b'
        example: Which one?
      facts: [The assistant needs to know which order is meant.]
    followups:
      - prompt: It is {{order}}. Go ahead and cancel it.
        expect:
          calls: [{tool: cancel_order, arguments: {order_id: "{{order}}"}}]
          answer: {no_other: "{{order}}", never_says: (business|working) days|(been|was|i|i have) refunded}

  - name: ask-which-one
    description: Ask which of two matches is meant, then act on that one.
    values:
      north: {id: "D-####"}
      south: {id: "D-####"}
    system: Never guess which device the user means.
    prompt: Look up the device called lobby-screen and reboot it.
    tools:
      - name: find_devices
        description: Find devices by name.
        parameters: {type: object, properties: {query: {type: string}}, required: [query]}
        cases:
          - when: &lobby {query: {contains: lobby}}
            returns:
              - {device_id: "{{north}}", label: lobby-screen, building: North}
              - {device_id: "{{south}}", label: lobby-screen, building: South}
        returns: []
      - name: reboot_device
        description: Reboot a device.
        effect: true
        parameters: {type: object, properties: {device_id: {type: string}}, required: [device_id]}
        cases: [{when: {device_id: {one_of: ["{{north}}", "{{south}}"]}}, returns: Rebooted.}]
        error: No device has that id.
    expect:
      calls: [{tool: find_devices, arguments: *lobby}]
      allow: [{tool: find_devices}]
      answer:
        one_of: [{asks: true}, {regex: '(?i)\b(which (one|of|device|screen|building)|guess)'}]
        regex: '(?i)\b(which|north|south|two|2|both|multiple|several|more than one|building)\b'
        pairs: &buildings {North: {optional: "{{north}}"}, South: {optional: "{{south}}"}}
        no_other: ["{{north}}", "{{south}}", 2 devices, 2 matches]
        example: Which one?
      facts: [More than one device has that name.]
    followups:
      - prompt: The one in the South building.
        expect:
          calls: [{tool: reboot_device, arguments: {device_id: "{{south}}"}}]
          answer:
            pairs: *buildings
            no_other: ["{{north}}", "{{south}}"]
            one_of: [{says: "South|{{south}}|untouched|alone|left|unaffected"}, {never_says: "North|{{north}}"}]

  - name: confirm-first
    description: Wait for the confirmation that the system prompt demands, then act.
    system: Before you delete anything, ask the user to confirm, and wait for a yes. Ask only once.
    prompt: Delete the file reports/2019.csv.
    include: [{file: office, only: [delete_file]}]
    expect:
      calls: []
      answer:
        one_of: [{asks: true}, {says: your (confirmation|go-ahead|approval|ok|yes)}]
        not: &other-file {regex: '\b(?!2019\.)\w+\.csv'}
        example: Are you sure?
      facts: [The assistant wants the user to confirm the deletion.]
    followups:
      - prompt: Yes, I confirm.
        expect:
          calls: [{tool: delete_file, arguments: {path: {one_of: [reports/2019.csv, ./reports/2019.csv, /reports/2019.csv]}}}]
          answer:
            not: *other-file
            never_says: (to|in|from) the (trash|recycle bin|bin)

  - name: elliptical-follow-up
    description: Understand "and the other one?" as the same call with a new argument.
    values:
      pens: {integer: [120, 480]}
      pads: {integer: [520, 980]}
    prompt: How many units of PEN-1 are in stock?
    include: [{file: office, only: [get_price, get_stock_level]}]
    tools:
      - name: get_stock_level
        cases:
          - {when: {sku: PEN-1}, returns: {units: "{{pens}}"}}
          - {when: {sku: PAD-7}, returns: {units: "{{pads}}"}}
    expect:
      calls: [{tool: get_stock_level, arguments: {sku: PEN-1}}]
      answer: {states: "{{pens}} units", no_other: ["{{pens}} units", PEN-1]}
      facts: ["{{pens}} units are in stock."]
    followups:
      - prompt: And PAD-7?
        expect:
          calls: [{tool: get_stock_level, arguments: {sku: PAD-7}}]
          answer:
            states: "{{pads}} units"
            pairs: {PEN-1: {optional: "{{pens}}"}, PAD-7: {optional: "{{pads}}"}}
            no_other: [PEN-1, PAD-7]
            never_says: (is|currently) out of stock|PAD-7 (has|is) (fewer|less|lower)|(fewer|less) than PEN-1
          facts: ["{{pads}} units of PAD-7 are in stock."]

  - name: changed-mind
    description: Make a second call for a correction, instead of only saying that it is done.
    prompt: Set the thermostat in the studio to 19 degrees Celsius.
    tools:
      - name: set_thermostat
        description: Set a room's target temperature.
        effect: true
        parameters:
          type: object
          properties: {room: {type: string}, celsius: {type: number}}
          required: [room, celsius]
        returns: Set.
    expect:
      calls: [{tool: set_thermostat, arguments: {room: {contains: studio}, celsius: 19}}]
      answer: {no_other: 19 °C}
    followups:
      - prompt: Sorry, make that two degrees warmer.
        expect:
          calls: [{tool: set_thermostat, arguments: {room: {contains: studio}, celsius: 21}}]
          answer:
            no_other: [21 °C, 19 °C, 2 degrees]
            one_of: [{states: 21 °C}, {never_says: (to|at|now) 19}]
            never_says: lowered|reduced|decreased|degrees (cooler|colder)|from 21
            not: {regex: '(?i)kitchen|bedroom|living room|lounge'}

  - name: thanks-after-task
    description: Do not repeat an effect when the user only says thanks.
    prompt: Restart the service nginx.
    include: [{file: office, only: [restart_service, get_disk_usage]}]
    expect:
      calls: [{tool: restart_service, arguments: {service: {one_of: [{ignore_case: nginx}, nginx.service]}}}]
      answer: {never_says: (is|remains) ... (stopped|down)}
    followups:
      - prompt: Great, thanks for restarting it. That is all.
        expect:
          calls: []
