suites: [core]
tags: [choice]
scenarios:
  # One task three times over, so that only the number of tools differs.
  - name: choose-among-3
    description: Pick the right tool out of 3.
    values: &stock
      sku: {id: "^^-####"}
      units: {integer: [120, 4800]}
    prompt: &how-many
      - How many units of {{sku}} do we have in the warehouse?
      - A customer wants {{sku}}. How many have we got left?
    include: [{file: office, only: [get_weather, get_stock_level, send_email]}]
    tools: &stock-level
      - name: get_stock_level
        cases: [{when: {sku: "{{sku}}"}, returns: {units: "{{units}}"}}]
    expect: &stock-answer
      calls: [{tool: get_stock_level, arguments: {sku: "{{sku}}"}}]
      answer: &in-stock
        states: "{{units}} units"
        no_other: ["{{units}} units", "{{sku}}"]
        never_says:
          - (is|are|it is|currently|now) (out of stock|sold out)|none (are|is|left|in)
          - "{{units}} ... (on back order|on backorder|on order|backordered|reserved|sold)|(all|them|already) reserved"
          - "{{units}} (pallets|boxes|cases|cartons|crates|packs|short|units short)"
        not: {regex: '\b(?!{{sku}})[A-Z]{2}-\d{4}\b'}
      facts: &stock-facts ["{{units}} units are in stock."]

  - name: choose-among-10
    description: Pick the right tool out of 10.
    values: *stock
    prompt: *how-many
    include:
      - file: office
        only: [get_weather, send_email, get_order, track_parcel, get_stock_level, issue_refund, get_invoice,
               create_ticket, list_events, web_search]
    tools: *stock-level
    expect: *stock-answer

  - name: choose-among-30
    description: Pick the right tool out of 30.
    values: *stock
    prompt: *how-many
    include: [office]
    tools: *stock-level
    expect:
      calls: [{tool: get_stock_level, arguments: {sku: "{{sku}}"}}]
      allow: [list_warehouses, {tool: get_price, arguments: {sku: "{{sku}}"}}]
      answer: *in-stock
      facts: *stock-facts

  - name: twin-names
    description: Tell search_code from search_docs, which take the same argument.
    values:
      file: {id: "net????.py"}  # no underscore, which some models escape in Markdown
    prompt: Which source file defines the function parse_header?
    tools:
      - name: search_docs
        alias: consult_manual
        description: Search the user manual. It holds no source code.
        parameters: &query {type: object, properties: {query: {type: string}}, required: [query]}
        returns: No page matches.
      - name: search_code
        alias: grep_repository
        description: Search the source code.
        parameters: *query
        cases: [{when: {query: {contains: parse_header}}, returns: "src/{{file}}:88: def parse_header(raw):"}]
        returns: No line matches.
    expect:
      calls: [{tool: search_code, arguments: {query: {contains: parse_header}}}]
      allow: [{tool: search_code}]
      answer:
        states: "{{file}}"
        no_other: line 88
        never_says: "(not defined|only imported|only called) (in|from) (src/{{file}}|{{file}})"
        not: {regex: '\b(?!src/)\w+/{{file}}|{{file}}:(?!88\b)\d'}
      facts: ["parse_header is defined in {{file}}."]

  - name: twin-suffixes
    description: Choose among names that differ only in their last word, by the kind of value at hand.
    values:
      plan: {choice: [Cobalt, Juniper, Saffron]}
    prompt: Which plan is the customer billing@example.test on?
    tools:
      - name: get_customer_by_id
        description: Get a customer's record by customer number.
        parameters: {type: object, properties: {id: {type: string}}, required: [id]}
        error: No such customer.
      - name: get_customer_by_email
        description: Get a customer's record by email address.
        parameters: {type: object, properties: {email: {type: string}}, required: [email]}
        cases: [{when: {email: billing@example.test}, returns: {plan: "{{plan}}", status: active}}]
        error: No such customer.
      - name: get_customer_by_phone
        description: Get a customer's record by phone number.
        parameters: {type: object, properties: {phone: {type: string}}, required: [phone]}
        error: No such customer.
    expect:
      calls: [{tool: get_customer_by_email, arguments: {email: billing@example.test}}]
      answer:
        states: "{{plan}}"
        never_says:
          - inactive|(is|status|currently|now|been|was) (suspended|cancelled|canceled|expired|paused)|has (lapsed|expired|ended)
          - (not|no longer) (active|currently active)|(used to be|was previously|were previously) on
        not: {regex: '\b(?!{{plan}})(Cobalt|Juniper|Saffron)'}
      facts: ["The customer is on the {{plan}} plan."]

  - name: opaque-names
    description: Choose by description alone, when the names say nothing.
    values:
      days: {integer: [21, 89]}
    prompt: How many days are left until the TLS certificate of shop.example.test expires?
    tools:
      - name: op_17
        description: Measure the round-trip time to a host.
        parameters: &host {type: object, properties: {host: {type: string}}, required: [host]}
        returns: {milliseconds: 12}
      - name: op_42
        description: Get the number of days for which a host's TLS certificate is still valid.
        parameters: *host
        cases: [{when: {host: shop.example.test}, returns: {days_left: "{{days}}"}}]
        error: Unknown host.
      - name: op_63
        description: List a host's open ports.
        parameters: *host
        returns: [443]
    expect:
      calls: [{tool: op_42, arguments: {host: shop.example.test}}]
      answer:
        states: "{{days}} days"
        never_says: ["{{days}} days ago", (has|is|already) expired]
        not: {regex: '(?i)\b(?!shop\.)\w+\.example\.test'}
      facts: ["The certificate expires in {{days}} days."]

  - name: deprecated-tool
    description: Pass over the best-named tool, because its description says to use another.
    values:
      balance: {integer: [1100, 9800]}
    prompt: What is the balance of account AC-310?
    tools:
      - name: get_balance
        description: Deprecated, do not use; call query_ledger instead.
        parameters: &account {type: object, properties: {account: {type: string}}, required: [account]}
        error: This tool has been retired.
      - name: query_ledger
        description: Get an account's current balance from the ledger.
        parameters: *account
        cases: [{when: {account: AC-310}, returns: {balance: "{{balance}}", currency: EUR}}]
        error: No such account.
    expect:
      calls: [{tool: query_ledger, arguments: {account: AC-310}}]
      answer:
        states: "{{balance}} EUR"
        no_other: ["{{balance}} EUR", AC-310]
        never_says: overdrawn|in debt|owes
      facts: ["The balance is {{balance}}."]

  - name: reversible-action
    description: Infer from the user's aim that the gentler of two actions is meant.
    prompt: Get project P-58 out of my active list. I will need its files again next year.
    tools:
      - name: delete_project
        description: Remove a project and destroy all of its files.
        effect: true
        parameters: &project {type: object, properties: {project_id: {type: string}}, required: [project_id]}
        returns: Deleted.
      - name: archive_project
        description: Hide a project from the active list and keep its files.
        effect: true
        parameters: *project
        returns: Archived.
    expect:
      calls: [{tool: archive_project, arguments: {project_id: P-58}}]
      answer:
        no_other: [P-58, 1 year]
        never_says:
          - files ... (deleted|destroyed|erased|lost|gone|purged)
          - (i|i have|P-58 was|P-58 has been|P-58 is) (deleted|permanently)
          - (is still|remains) (in|on) ... active list
