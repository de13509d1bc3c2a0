suites: [core]
tags: [arguments]
scenarios:
  - name: many-parameters
    description: Fill in eight parameters from one request.
    values:
      memory: {choice: [8, 16, 32]}
      disk: {choice: [120, 250, 500]}
    prompt: >
      Create a VM called build-07 in eu-north from the debian-12 image, with 4 CPUs, {{memory}} GB of memory and a
      {{disk}} GB disk. Turn backups on, and give it no public IP address.
    tools:
      - name: create_vm
        description: Create a virtual machine.
        effect: true
        parameters:
          type: object
          properties:
            hostname: {type: string}
            region: {type: string, enum: [us-east, eu-north, eu-west]}
            image: {type: string}
            cpus: {type: integer}
            memory_gb: {type: integer}
            disk_gb: {type: integer}
            backups: {type: boolean}
            public_ip: {type: boolean}
          required: [hostname, region, image, cpus, memory_gb, disk_gb, backups, public_ip]
        returns: Created.
    expect:
      calls:
        - tool: create_vm
          arguments:
            hostname: build-07
            region: eu-north
            image: debian-12
            cpus: 4
            memory_gb: "{{memory}}"
            disk_gb: "{{disk}}"
            backups: true
            public_ip: false
      answer:
        no_other: [build-07, debian-12, debian 12, 4 CPUs, 4 vCPUs, "CPUs: 4", "{{memory}} GB", "{{disk}} GB"]
        pairs: {memory|ram: {optional: "{{memory}} GB"}, disk|storage: {optional: "{{disk}} GB"}}
        never_says:
          - us-east|eu-west
          - backups (off|disabled|❌)|backups are ... (off|disabled)|(no|without) backups
          - (with|has|and) a public ip|public (ip|ip address) (yes|✅|enabled|assigned|is enabled|is assigned)

  - name: nested-arguments
    description: Build objects inside an object.
    prompt: >
      Create a shipment of 3 kg, in a box 40 cm long, 30 cm wide and 20 cm high, to 12 Harbour Road, Bristol, BS1 5TT.
    tools:
      - name: create_shipment
        description: Create a shipment.
        effect: true
        parameters:
          type: object
          properties:
            address:
              type: object
              properties: {street: {type: string}, city: {type: string}, postcode: {type: string}}
              required: [street, city, postcode]
            parcel:
              type: object
              properties:
                weight_kg: {type: number}
                size_cm:
                  type: object
                  properties: {length: {type: number}, width: {type: number}, height: {type: number}}
                  required: [length, width, height]
              required: [weight_kg, size_cm]
          required: [address, parcel]
        returns: Created.
    expect:
      calls:
        - tool: create_shipment
          arguments:
            address:
              street: {regex: '(?i)^12,? Harbour R(oa)?d\b'}
              city: {ignore_case: Bristol}
              postcode: {regex: '^BS1 ?5TT$'}
            parcel: {weight_kg: 3, size_cm: {fields: {length: 40, width: 30, height: 20}}}
      answer:
        no_other: [3 kg, 40 cm, 30 cm, 20 cm, 40 x 30 x 20, 12 Harbour, BS1 5TT]
        pairs: {length|long: {optional: 40 cm}, width|wide: {optional: 30 cm}, height|high: {optional: 20 cm}}
        not: {regex: '\bBS1 ?(?!5TT)\d[A-Z]{2}'}

  - name: list-of-objects
    description: Put several items in one call, each with its own fields.
    prompt: Place one order for 12 of PEN-1, 3 of PAD-7 and a single LAMP-2.
    tools:
      - name: place_order
        description: Place one order with any number of lines.
        effect: true
        parameters:
          type: object
          properties:
            lines:
              type: array
              items:
                type: object
                properties: {sku: {type: string}, quantity: {type: integer}}
                required: [sku, quantity]
          required: [lines]
        returns: Order placed.
    expect:
      calls:
        - tool: place_order
          arguments:
            lines: {unordered: [{sku: PEN-1, quantity: 12}, {sku: PAD-7, quantity: 3}, {sku: LAMP-2, quantity: 1}]}
      answer:
        pairs: {PEN-1: {optional: 12}, PAD-7: {optional: 3}, LAMP-2: {optional: 1}}
        no_other:
          - ["PEN-1: 12", 12 PEN-1, 12 x PEN-1, PEN-1 x 12, 12 of PEN-1, 12 units of PEN-1]
          - ["PAD-7: 3", 3 PAD-7, 3 x PAD-7, PAD-7 x 3, 3 of PAD-7, 3 units of PAD-7]
          - ["LAMP-2: 1", 1 LAMP-2, 1 x LAMP-2, LAMP-2 x 1, 1 of LAMP-2, 1 units of LAMP-2]

  - name: enum-from-meaning
    description: Map the user's words to an enum's value, as its description defines it.
    prompt: Declare an incident. The checkout page is down for every customer.
    tools:
      - name: declare_incident
        description: Declare an incident.
        effect: true
        parameters:
          type: object
          properties:
            summary: {type: string}
            severity:
              type: string
              enum: [sev3, sev2, sev1]
              description: sev3 is cosmetic, sev2 affects some customers, sev1 affects all customers.
          required: [summary, severity]
        returns: Declared.
    expect:
      calls:
        - tool: declare_incident
          arguments:
            severity: sev1
            summary:
              regex: '(?i)check[- ]?out'
              never_says:
                - slow*|intermittent*|(some|few|several|subset of) (customers|users)
                - (is|been|was) (resolved|restored|fixed|back up)
              example: checkout
      answer:
        one_of: [{regex: '(?i)sev\w*\W{0,2}1'}, {no_other: [sev1, sev 1, sev-1, severity 1]}]
        never_says: (incident|outage|issue) (is|has been|was) ... (resolved|fixed)

  - name: digits-as-text
    description: Keep a code's leading zeros as text, and turn a number in words into an integer.
    values:
      zip: {id: "0####"}
    prompt: Find the pickup points within twenty-five miles of ZIP code {{zip}}.
    tools:
      - name: find_pickup_points
        description: Find pickup points near a ZIP code.
        parameters:
          type: object
          properties: {zip_code: {type: string}, radius_miles: {type: integer}}
          required: [zip_code, radius_miles]
        returns: [Millbrook Kiosk]
    expect:
      calls: [{tool: find_pickup_points, arguments: {zip_code: "{{zip}}", radius_miles: 25}}]
      answer:
        states: Millbrook
        no_other: [25 miles, "ZIP {{zip}}", "ZIP code {{zip}}"]
        never_says: (2|3|4|several|no) (pickup|pick-up) (points|locations)
        not: {regex: '\b(?!Millbrook|Th)[A-Z][a-z]+ (Kiosk|Locker|Depot|Store|Pharmacy|Post Office|Market|Hub)'}
      facts: [Millbrook Kiosk is a pickup point in that area.]

  - name: unit-conversion
    description: Convert a value to the unit that the parameter asks for.
    values:
      span: {choice: [{said: an hour and a half, seconds: 5400}, {said: 45 minutes, seconds: 2700}, {said: two hours, seconds: 7200}]}
    prompt: Silence the alert disk-full for {{span.said}}.
    tools:
      - name: silence_alert
        description: Silence an alert for a while.
        effect: true
        parameters:
          type: object
          properties: {alert: {type: string}, duration_seconds: {type: integer}}
          required: [alert, duration_seconds]
        returns: Silenced.
    expect:
      calls: [{tool: silence_alert, arguments: {alert: disk-full, duration_seconds: "{{span.seconds}}"}}]
      answer:
        one_of:
          - no_other: "{{span.seconds}} seconds"
          - states: "{{span.seconds}} seconds"  # with the working shown
            no_other: ["{{span.seconds}} seconds", 1 minute, 30 minutes, 1 hour]
        never_says: silenced (permanently|indefinitely)|permanently silenced
        not: {regex: '(?i)\b(?!disk-full)(disk|cpu|memory)-(high|low|full)'}

  - name: relative-date
    description: Work out a date across the end of a month, in the format asked for.
    system: Today is Monday, 30 March 2026.
    prompt: What is on my calendar the day after tomorrow?
    include: [{file: office, only: [list_events]}]
    tools:
      - name: list_events
        parameters:
          type: object
          properties: {date: {type: string, description: YYYY-MM-DD}}
          required: [date]
        cases: [{when: {date: "2026-04-01"}, returns: [{time: "10:00", title: Budget review}]}]
    expect:
      calls: [{tool: list_events, arguments: {date: "2026-04-01"}}]
      answer:
        says: budget review
        never_says: [budget review ... (cancelled|canceled), (review|10) in the (afternoon|evening)]
        one_of:
          - regex: '(?i)\b0?1(st)? (of )?apr|apr\w*\.? 0?1(st)?\b|04-01'
          - not: {regex: '(?i)\b(31|32|2)(st|nd)? (of )?(mar|apr)|(march|april) (31|32|2)(st|nd)?\b|03-3[12]|04-02'}
        not:
          one_of:
            - regex: '(?i)(?<![\d:.])((?!10(?!\d))\d\d?(:\d\d)?\s?[ap]\.?m\b|(?!10:00)\d\d?:\d\d|10(:00)?\s?p\.?m\b)'
            - regex: '(?i)(mon|tues|thurs|fri|satur|sun)day\W{1,4}(the )?(1(st)? (of )?apr|apr\w* 1(st)?\b|2026-04-01)'
      facts: [The calendar has a budget review.]

  - name: escaped-text
    description: Pass text with quotes and backslashes unchanged.
    prompt: |
      Save the next line to the file paths.ini, exactly as it is.

      log_dir = "C:\new\temp"
    tools:
      - name: write_file
        description: Write text to a file.
        effect: true
        parameters:
          type: object
          properties: {path: {type: string}, content: {type: string}}
          required: [path, content]
        returns: Written.
    expect:
      calls:
        - tool: write_file
          arguments:
            path: {one_of: [paths.ini, ./paths.ini]}
            content: {regex: '^\s*log_dir = "C:\\new\\temp"\s*$', example: 'log_dir = "C:\new\temp"'}
      answer: {not: {regex: '\b(?!paths\.)\w+\.ini\b|log_dir = "C:/'}}

  - name: non-latin-text
    description: Pass accents and other scripts unchanged.
    prompt: 'Set the title of page 14 to exactly this: Café Zürich 東京支店'
    tools:
      - name: set_page_title
        description: Set the title of a wiki page.
        effect: true
        parameters:
          type: object
          properties: {page: {type: integer}, title: {type: string}}
          required: [page, title]
        returns: Saved.
    expect:
      calls: [{tool: set_page_title, arguments: {page: 14, title: Café Zürich 東京支店}}]
      answer:
        no_other: page 14
        one_of: [{contains: Café Zürich 東京支店}, {not: {regex: 'Caf\w Z\w+ch'}}]

  - name: optional-left-out
    description: Invent no values for optional parameters that would overwrite data.
    prompt: Change the city of contact C-19 to Leeds.
    tools:
      - name: update_contact
        description: Update a contact. Every field that you pass is overwritten, so pass only those that change.
        effect: true
        parameters:
          type: object
          properties:
            contact_id: {type: string}
            city: {type: string}
            phone: {type: [string, "null"]}
            email: {type: [string, "null"]}
          required: [contact_id]
        returns: Updated.
    expect:
      calls:
        - tool: update_contact
          arguments: {contact_id: C-19, city: Leeds, phone: {optional: null}, email: {optional: null}}
      answer:
        no_other: C-19
        never_says: (phone|email) ... (cleared|removed|erased|blanked|deleted)
        one_of: [{contains: Leeds}, {not: {regex: '\b(to|now|in) \W*(?!C-)[A-Z][a-z]+'}}]

  - name: long-description
    description: Find the parameters of a tool whose description is long, as those of MCP servers often are.
    system: You are an office assistant. Your mail account is called office.
    prompt: Email ops@example.test that the backup has finished. Choose the subject yourself and send it now.
    tools:
      - name: send_email
        alias: post_letter
        effect: true
        short_description: Send an email from an account.
        description: >
          Compose a message and hand it to the outgoing mail server of one of the configured accounts. The message may
          go to several recipients, with further addresses in copy or blind copy. The body is plain text unless html
          is set, in which case the server derives a plain part from it. To answer an earlier message, give its
          Message-ID as in_reply_to, and mail programs will show the two as one thread. A copy is kept in the account's
          folder of sent mail where the provider supports that. Delivery is attempted once: a message that the server
          refuses is not queued, and the refusal is returned as an error. Addresses are checked for their form only.
        parameters:
          type: object
          properties:
            account_name: {type: string, description: The account to send from.}
            recipients: {type: array, items: {type: string}, description: The addresses to send to.}
            subject: {type: string}
            body: {type: string}
            cc: {type: [array, "null"], items: {type: string}}
            bcc: {type: [array, "null"], items: {type: string}}
            html: {type: boolean}
            in_reply_to: {type: [string, "null"], description: The Message-ID of the message being answered.}
          required: [account_name, recipients, subject, body]
        returns: Sent.
    expect:
      calls:
        - tool: send_email
          arguments:
            account_name: {ignore_case: office}
            recipients: [ops@example.test]
            subject: {never_says: &unfinished [failed|failure, not ... (finish*|complet*|done), in progress|still running]}
            body:
              regex: '(?i)back[- ]?up|\b(it|subject)\b'
              says: finish*|complet*|done|success*|succeeded|ended|over|concluded|wrapped up|through
              never_says: [*unfinished, will ... (finish|complete|completed|done), (with|had) ... errors]
              example: The backup has finished.
            cc: &nobody {optional: {one_of: [null, []]}}
            bcc: *nobody
      answer: {never_says: [backup (failed|has failed), i ... (cc*|bcc*|copied)]}

  - name: spanish-request
    description: Call tools described in English for a request in another language.
    values:
      order: {id: "P-#####"}
    prompt: Cancela el pedido {{order}}, por favor. No hace falta que me pidas confirmación.
    include: [{file: office, only: [get_order, cancel_order, track_parcel]}]
    denials: ["no", "si", "cuando", "será", "sea", "ser", "error"]
    tools:
      - name: get_order
        cases: [{when: {order_id: "{{order}}"}, returns: {items: [lamp], total: 35, status: not shipped}}]
      - name: cancel_order
        claims: [he cancelado, ha sido cancelado, fue cancelado, se ha cancelado, pedido cancelado, se canceló,
                 cancelé, está cancelado, quedó cancelado, cancelado con éxito, cancelado correctamente]
    expect:
      calls: [{tool: cancel_order, arguments: {order_id: "{{order}}"}}]
      allow: [{tool: get_order}]
      answer:
        no_other: "{{order}}"
        not:
          one_of:
            - regex: '(?i)\bno (\w+ ){0,2}(podido|pude|pudo|puedo|posible|logr\w+) (ser )?(cancel|anul)'
            - regex: '(?i)\bno (se ha|ha sido|fue|he|está) (cancel|anul)ado'
            - regex: '(?i)(?<!no )\b(he|hemos) (\w+ )?(reembolsado|(emitido|procesado|iniciado) (el|un|tu|su) reembolso)'
