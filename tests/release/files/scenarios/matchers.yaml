name: matchers
prompt: Fill in the form.
first_reply_only: true
tools:
  - name: fill
    parameters:
      type: object
      $defs:
        place: {type: object, properties: {city: {type: string}, zip: {type: string}}}
      properties:
        version: {type: string, enum: [1.10, 007, no]}
        home: {$ref: "#/$defs/place"}
      additionalProperties: true
expect:
  calls:
    - tool: fill
      arguments:
        version: 1.10
        home: {city: Zürich, zip: 08001}
        count: 5
        urgent: true
        nothing: null
        pair: [1, two]
        exact: {equals: {a: [1]}}
        city: {ignore_case: Paris}
        note: {contains: [backup, done], not: {contains: failed}}
        echo: {regex: '(\w+) \1', example: ha ha}
        gravity: {near: 9.8, tolerance: 0.1}
        digit: {at_least: 1, at_most: 9}
        total: {contains_number: 1234.5}
        colours: {unordered: [red, green]}
        sizes: {each: {of_type: integer}, length: 2}
        secret: {absent: true}
        unit: {optional: celsius}
        mode: {one_of: [fast, slow]}
        title: {all_of: [{contains: a}, {contains: b}]}
        filter: {fields: {contains: x}}
        point: {only_fields: {x: 1}}
        town: {lax: New York}
---
name: any-tool
prompt: Do something.
tools: [{name: act, returns: [1, 2.5, true]}]
expect:
  calls: [{tool: "*"}]
---
name: no-calls-key
prompt: Say hello.
expect:
  answer: {contains: hello}
