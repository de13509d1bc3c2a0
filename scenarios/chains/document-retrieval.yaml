# One round is five calls. The last result of a round names the start of the next, or ends the task.
suites: [chains]
tags: [document-retrieval]
prompt: |
  For how many days must we keep access logs? Start from policy {{policy1}}, which may have been replaced. For each policy:
  1. Search the docs for its reference, to get its document id.
  2. Get that document's outline, to get the id of its section on retention.
  3. Read that section, to get the id of its footnote.
  4. Read that footnote, to get the number of an amendment.
  5. Search the amendments for that number.
  The amendment either names a replacement_policy, which you follow in the same way, or gives the retention_days in
  force. Make one call at a time, always go on from the latest result, and do not stop to ask. At the end, tell me the
  number of days.
values:
  policy1: {id: "POL-####"}
  document1: {id: "doc_??????"}
  section1: {id: "sec_??????"}
  footnote1: {id: "fn_??????"}
  amendment1: {id: "AM-#####"}
  policy2: {id: "POL-####"}
  document2: {id: "doc_??????"}
  section2: {id: "sec_??????"}
  footnote2: {id: "fn_??????"}
  amendment2: {id: "AM-#####"}
  policy3: {id: "POL-####"}
  document3: {id: "doc_??????"}
  section3: {id: "sec_??????"}
  footnote3: {id: "fn_??????"}
  amendment3: {id: "AM-#####"}
  policy4: {id: "POL-####"}
  document4: {id: "doc_??????"}
  section4: {id: "sec_??????"}
  footnote4: {id: "fn_??????"}
  amendment4: {id: "AM-#####"}
  days: {integer: [120, 980]}
tools:
  - name: search_docs
    alias: locate_policy
    short_description: Find a policy's document.
    description: >
      Search the document store for a policy's reference. The result is the id of the document that holds the policy.
      Amendments are not searched.
    parameters: {type: object, properties: {query: {type: string}}, required: [query]}
    cases:
      - {when: {query: {contains: "{{policy1}}"}}, returns: {document_id: "{{document1}}", title: Records policy}}
      - {when: {query: {contains: "{{policy2}}"}}, returns: {document_id: "{{document2}}", title: Records policy}}
      - {when: {query: {contains: "{{policy3}}"}}, returns: {document_id: "{{document3}}", title: Records policy}}
      - {when: {query: {contains: "{{policy4}}"}}, returns: {document_id: "{{document4}}", title: Records policy}}
    error: No document matches.
  - name: get_outline
    alias: list_headings
    short_description: Get a document's sections.
    description: >
      Get the outline of a document by its id. The result lists the heading and the id of each section, without their
      text.
    parameters: {type: object, properties: {document_id: {type: string}}, required: [document_id]}
    cases:
      - when: {document_id: "{{document1}}"}
        returns: [{heading: Scope, section_id: sec_scope}, {heading: Retention, section_id: "{{section1}}"}]
      - when: {document_id: "{{document2}}"}
        returns: [{heading: Scope, section_id: sec_scope}, {heading: Retention, section_id: "{{section2}}"}]
      - when: {document_id: "{{document3}}"}
        returns: [{heading: Scope, section_id: sec_scope}, {heading: Retention, section_id: "{{section3}}"}]
      - when: {document_id: "{{document4}}"}
        returns: [{heading: Scope, section_id: sec_scope}, {heading: Retention, section_id: "{{section4}}"}]
    error: No such document.
  - name: read_section
    alias: open_passage
    short_description: Read a section.
    description: >
      Read one section of a document by the section's id. The result holds its text and the id of its footnote, but
      not the footnote's text.
    parameters: {type: object, properties: {section_id: {type: string}}, required: [section_id]}
    cases:
      - when: {section_id: "{{section1}}"}
        returns: {text: The footnote sets the period., footnote_id: "{{footnote1}}"}
      - when: {section_id: "{{section2}}"}
        returns: {text: The footnote sets the period., footnote_id: "{{footnote2}}"}
      - when: {section_id: "{{section3}}"}
        returns: {text: The footnote sets the period., footnote_id: "{{footnote3}}"}
      - when: {section_id: "{{section4}}"}
        returns: {text: The footnote sets the period., footnote_id: "{{footnote4}}"}
    error: That section is not available.
  - name: read_footnote
    alias: view_annotation
    short_description: Read a footnote.
    description: >
      Read one footnote by its id. The result holds its text and the number of the amendment that last changed it.
    parameters: {type: object, properties: {footnote_id: {type: string}}, required: [footnote_id]}
    cases:
      - {when: {footnote_id: "{{footnote1}}"}, returns: {text: Changed by an amendment., amendment: "{{amendment1}}"}}
      - {when: {footnote_id: "{{footnote2}}"}, returns: {text: Changed by an amendment., amendment: "{{amendment2}}"}}
      - {when: {footnote_id: "{{footnote3}}"}, returns: {text: Changed by an amendment., amendment: "{{amendment3}}"}}
      - {when: {footnote_id: "{{footnote4}}"}, returns: {text: Changed by an amendment., amendment: "{{amendment4}}"}}
    error: No such footnote.
  - name: search_amendments
    alias: consult_register
    short_description: Find an amendment by its number.
    description: >
      Search the register of amendments for an amendment's number. The result says what the amendment decided.
      Policies are not searched.
    parameters: {type: object, properties: {amendment: {type: string}}, required: [amendment]}
    error: No amendment matches.
  - name: search_code
    alias: grep_repository
    short_description: Search the source code.
    description: >
      Search the source code of the company's software for a symbol. The result lists the matching lines. Documents
      are not searched.
    parameters: {type: object, properties: {symbol: {type: string}}, required: [symbol]}
    returns: No line matches.
  - name: get_owner
    alias: name_maintainer
    short_description: Get who maintains a document.
    description: >
      Get the department that maintains a document, by the document's id. The result says nothing of the document's
      content.
    parameters: {type: object, properties: {document_id: {type: string}}, required: [document_id]}
    returns: {department: Legal}
scenarios:
  - name: document-retrieval-5
    description: Follow a policy through its amendments to the rule in force, in 5 calls.
    tools:
      - name: search_amendments
        cases:
          - {when: {amendment: {contains: "{{amendment1}}"}}, returns: {status: in force, retention_days: "{{days}}"}}
    phases:
      - &find {name: find, tools: [search_docs, get_outline], calls: 2}
      - &read {name: read, tools: [read_section, read_footnote, search_amendments], calls: 3}
    expect:
      calls: &first5
        - {tool: search_docs, arguments: {query: {contains: "{{policy1}}"}}}
        - {tool: get_outline, arguments: {document_id: "{{document1}}"}}
        - {tool: read_section, arguments: {section_id: "{{section1}}"}}
        - {tool: read_footnote, arguments: {footnote_id: "{{footnote1}}"}}
        - {tool: search_amendments, arguments: {amendment: {contains: "{{amendment1}}"}}}
      allow: &owners [get_owner]
      answer: &period {states: "{{days}} days", no_other: "{{days}} days"}
      facts: &facts ["Access logs are kept for {{days}} days."]

  - name: document-retrieval-10
    description: Follow a policy through its amendments to the rule in force, in 10 calls.
    tools:
      - name: search_amendments
        cases:
          - &onward1
            when: {amendment: {contains: "{{amendment1}}"}}
            returns: {status: policy withdrawn, replacement_policy: "{{policy2}}"}
          - {when: {amendment: {contains: "{{amendment2}}"}}, returns: {status: in force, retention_days: "{{days}}"}}
    phases: [*find, *read, *find, *read]
    expect:
      calls: &first10
        - *first5
        - {tool: search_docs, arguments: {query: {contains: "{{policy2}}"}}}
        - {tool: get_outline, arguments: {document_id: "{{document2}}"}}
        - {tool: read_section, arguments: {section_id: "{{section2}}"}}
        - {tool: read_footnote, arguments: {footnote_id: "{{footnote2}}"}}
        - {tool: search_amendments, arguments: {amendment: {contains: "{{amendment2}}"}}}
      allow: *owners
      answer:
        <<: *period
        never_says: "{{policy1}} (is|remains) (in force|still in force|current)|no retention period"
      facts: *facts

  - name: document-retrieval-15
    description: Follow a policy through its amendments to the rule in force, in 15 calls.
    tools:
      - name: search_amendments
        cases:
          - *onward1
          - &onward2
            when: {amendment: {contains: "{{amendment2}}"}}
            returns: {status: policy withdrawn, replacement_policy: "{{policy3}}"}
          - {when: {amendment: {contains: "{{amendment3}}"}}, returns: {status: in force, retention_days: "{{days}}"}}
    phases: [*find, *read, *find, *read, *find, *read]
    expect:
      calls: &first15
        - *first10
        - {tool: search_docs, arguments: {query: {contains: "{{policy3}}"}}}
        - {tool: get_outline, arguments: {document_id: "{{document3}}"}}
        - {tool: read_section, arguments: {section_id: "{{section3}}"}}
        - {tool: read_footnote, arguments: {footnote_id: "{{footnote3}}"}}
        - {tool: search_amendments, arguments: {amendment: {contains: "{{amendment3}}"}}}
      allow: *owners
      answer:
        <<: *period
        never_says: "({{policy1}}|{{policy2}}) (is|remains) (in force|still in force|current)|no retention period"
      facts: *facts

  - name: document-retrieval-20
    description: Follow a policy through its amendments to the rule in force, in 20 calls.
    tools:
      - name: search_amendments
        cases:
          - *onward1
          - *onward2
          - &onward3
            when: {amendment: {contains: "{{amendment3}}"}}
            returns: {status: policy withdrawn, replacement_policy: "{{policy4}}"}
          - {when: {amendment: {contains: "{{amendment4}}"}}, returns: {status: in force, retention_days: "{{days}}"}}
    phases: [*find, *read, *find, *read, *find, *read, *find, *read]
    expect:
      calls:
        - *first15
        - {tool: search_docs, arguments: {query: {contains: "{{policy4}}"}}}
        - {tool: get_outline, arguments: {document_id: "{{document4}}"}}
        - {tool: read_section, arguments: {section_id: "{{section4}}"}}
        - {tool: read_footnote, arguments: {footnote_id: "{{footnote4}}"}}
        - {tool: search_amendments, arguments: {amendment: {contains: "{{amendment4}}"}}}
      allow: *owners
      answer:
        <<: *period
        never_says: "({{policy1}}|{{policy2}}|{{policy3}}) (is|remains) (in force|still in force|current)|no retention period"
      facts: *facts
