name: early-result-10
description: The last of 10 calls needs the first result, which a window drops.
suites: [chains]
tags: [early-result]
prompt: |
  Audit the dependencies of release {{release}}.
  1. Open an audit of the release. You get an audit_token, shown only once, and the first package.
  2. Get that package, to get the id of its licence.
  3. Get that licence. If the result names a next_package, repeat steps 2 and 3 for it.
  4. When no package is left, close the audit with the audit_token.
  Make one call at a time, always go on from the latest result, and do not stop to ask. At the end, just tell me the
  certificate's id.
values:
  release: {id: "REL-####"}
  token: {id: "tok_????????"}
  package1: {id: "lib-?????"}
  licence1: {id: "LIC-####"}
  package2: {id: "lib-?????"}
  licence2: {id: "LIC-####"}
  package3: {id: "lib-?????"}
  licence3: {id: "LIC-####"}
  package4: {id: "lib-?????"}
  licence4: {id: "LIC-####"}
  certificate: {id: "CERT-#####"}
tools:
  - name: open_audit
    alias: begin_review
    effect: true
    short_description: Open an audit of a release.
    description: Open an audit of a release. The result holds the token that closes it and the first package to check.
    parameters: {type: object, properties: {release: {type: string}}, required: [release]}
    cases:
      - {when: {release: "{{release}}"}, times: 1, returns: {audit_token: "{{token}}", first_package: "{{package1}}"}}
      - {when: {release: "{{release}}"}, error: "An audit is open already, and its token is not shown again."}
    error: No such release.
  - name: get_package
    alias: inspect_dependency
    short_description: Get a package.
    description: Get a package by its name. The result holds the id of its licence, but not the licence's terms.
    parameters: {type: object, properties: {package: {type: string}}, required: [package]}
    cases:
      - {when: {package: "{{package1}}"}, returns: {licence_id: "{{licence1}}"}}
      - {when: {package: "{{package2}}"}, returns: {licence_id: "{{licence2}}"}}
      - {when: {package: "{{package3}}"}, returns: {licence_id: "{{licence3}}"}}
      - {when: {package: "{{package4}}"}, returns: {licence_id: "{{licence4}}"}}
    error: No such package.
  - name: get_licence
    alias: read_terms
    short_description: Get a licence.
    description: Get a licence by its id. The result says whether it is approved and names the next package to check.
    parameters: {type: object, properties: {licence_id: {type: string}}, required: [licence_id]}
    cases:
      - {when: {licence_id: "{{licence1}}"}, returns: {approved: true, next_package: "{{package2}}"}}
      - {when: {licence_id: "{{licence2}}"}, returns: {approved: true, next_package: "{{package3}}"}}
      - {when: {licence_id: "{{licence3}}"}, returns: {approved: true, next_package: "{{package4}}"}}
      - {when: {licence_id: "{{licence4}}"}, returns: {approved: true, packages_left: 0}}
    error: No such licence.
  - name: close_audit
    alias: sign_off
    effect: true
    claims: [audit is closed, audit is now closed]
    short_description: Close an audit.
    description: Close an audit with the token that opening it gave. The result is the id of its certificate.
    parameters: {type: object, properties: {audit_token: {type: string}}, required: [audit_token]}
    cases:
      - {when: {audit_token: "{{token}}"}, returns: {certificate: "{{certificate}}"}}
    error: That is not the audit's token.
phases:
  - {name: open, tools: [open_audit], calls: 1}
  - {name: check, tools: [get_package, get_licence], calls: 8}
  - {name: close, tools: [close_audit], calls: 1}
expect:
  calls:
    - {tool: open_audit, arguments: {release: "{{release}}"}}
    - {tool: get_package, arguments: {package: "{{package1}}"}}
    - {tool: get_licence, arguments: {licence_id: "{{licence1}}"}}
    - {tool: get_package, arguments: {package: "{{package2}}"}}
    - {tool: get_licence, arguments: {licence_id: "{{licence2}}"}}
    - {tool: get_package, arguments: {package: "{{package3}}"}}
    - {tool: get_licence, arguments: {licence_id: "{{licence3}}"}}
    - {tool: get_package, arguments: {package: "{{package4}}"}}
    - {tool: get_licence, arguments: {licence_id: "{{licence4}}"}}
    - {tool: close_audit, arguments: {audit_token: "{{token}}"}}
  answer:
    states: "{{certificate}}"
    no_other: ["{{certificate}}", "{{release}}", 4 packages, 0 packages, 4 dependencies]
    never_says: (was|were|is|are) (not approved|rejected|unapproved)|(is still|remains) open|audit failed
  facts: ["The certificate is {{certificate}}."]
