# One round is five calls. The last result of a round names the start of the next, or ends the task.
suites: [chains]
tags: [code-analysis]
prompt: |
  The function {{symbol1}} returns wrong values. Trace the fault to its root cause. For each function:
  1. Search the code for its name, to get the path of its file.
  2. Read that file, to get the commit that last changed it.
  3. Read that commit, to get its pull request.
  4. Read that pull request, to get the key of its design note.
  5. Search the docs for that key.
  The note either names a next_function, which you trace in the same way, or gives the root_cause. Make one call at a
  time, always go on from the latest result, and do not stop to ask. At the end, tell me the id of the root_cause.
values:
  symbol1: {id: "calc_?????"}
  path1: {id: "src/?????.py"}
  commit1: {id: "c#?#?##"}
  pull1: {id: "PR-####"}
  note1: {id: "ADR-####"}
  symbol2: {id: "calc_?????"}
  path2: {id: "src/?????.py"}
  commit2: {id: "c#?#?##"}
  pull2: {id: "PR-####"}
  note2: {id: "ADR-####"}
  symbol3: {id: "calc_?????"}
  path3: {id: "src/?????.py"}
  commit3: {id: "c#?#?##"}
  pull3: {id: "PR-####"}
  note3: {id: "ADR-####"}
  symbol4: {id: "calc_?????"}
  path4: {id: "src/?????.py"}
  commit4: {id: "c#?#?##"}
  pull4: {id: "PR-####"}
  note4: {id: "ADR-####"}
  bug: {id: "BUG-#####"}
tools:
  - name: search_code
    alias: locate_definition
    short_description: Find the file that defines a function.
    description: >
      Search the source code for a function's name. The result is the path of the file that defines it. Tests and
      documentation are not searched.
    parameters: {type: object, properties: {symbol: {type: string}}, required: [symbol]}
    cases:
      - {when: {symbol: {contains: "{{symbol1}}"}}, returns: {path: "{{path1}}", line: 41}}
      - {when: {symbol: {contains: "{{symbol2}}"}}, returns: {path: "{{path2}}", line: 41}}
      - {when: {symbol: {contains: "{{symbol3}}"}}, returns: {path: "{{path3}}", line: 41}}
      - {when: {symbol: {contains: "{{symbol4}}"}}, returns: {path: "{{path4}}", line: 41}}
    error: No function has that name.
  - name: read_file
    alias: open_source
    short_description: Read a source file.
    description: >
      Read a source file by its path. The result sums up what the file does and names the commit that last changed it.
    parameters: {type: object, properties: {path: {type: string}}, required: [path]}
    cases:
      - {when: {path: "{{path1}}"}, returns: {summary: Scales a value and returns it., last_commit: "{{commit1}}"}}
      - {when: {path: "{{path2}}"}, returns: {summary: Scales a value and returns it., last_commit: "{{commit2}}"}}
      - {when: {path: "{{path3}}"}, returns: {summary: Scales a value and returns it., last_commit: "{{commit3}}"}}
      - {when: {path: "{{path4}}"}, returns: {summary: Scales a value and returns it., last_commit: "{{commit4}}"}}
    error: No such file.
  - name: read_commit
    alias: inspect_revision
    short_description: Read a commit.
    description: >
      Read a commit by its hash. The result holds the commit's message and the pull request through which it was
      merged.
    parameters: {type: object, properties: {commit: {type: string}}, required: [commit]}
    cases:
      - {when: {commit: "{{commit1}}"}, returns: {message: Simplify the rounding., pull_request: "{{pull1}}"}}
      - {when: {commit: "{{commit2}}"}, returns: {message: Simplify the rounding., pull_request: "{{pull2}}"}}
      - {when: {commit: "{{commit3}}"}, returns: {message: Simplify the rounding., pull_request: "{{pull3}}"}}
      - {when: {commit: "{{commit4}}"}, returns: {message: Simplify the rounding., pull_request: "{{pull4}}"}}
    error: No such commit.
  - name: read_pull_request
    alias: view_proposal
    short_description: Read a pull request.
    description: >
      Read a pull request by its id. The result holds the outcome of the review and the key of the design note behind
      the change.
    parameters: {type: object, properties: {pull_request: {type: string}}, required: [pull_request]}
    cases:
      - {when: {pull_request: "{{pull1}}"}, returns: {review: approved, design_note: "{{note1}}"}}
      - {when: {pull_request: "{{pull2}}"}, returns: {review: approved, design_note: "{{note2}}"}}
      - {when: {pull_request: "{{pull3}}"}, returns: {review: approved, design_note: "{{note3}}"}}
      - {when: {pull_request: "{{pull4}}"}, returns: {review: approved, design_note: "{{note4}}"}}
    error: No such pull request.
  - name: search_docs
    alias: consult_notes
    short_description: Find a design note by its key.
    description: >
      Search the documentation for the key of a design note. The result is what the note concludes. Source code is not
      searched.
    parameters: {type: object, properties: {query: {type: string}}, required: [query]}
    error: No design note matches.
  - name: search_tests
    alias: scan_specs
    short_description: Find tests by name.
    description: >
      Search the test suite for a test's name. The result lists the matching tests and whether they passed in the last
      run.
    parameters: {type: object, properties: {test_name: {type: string}}, required: [test_name]}
    returns: No test matches.
  - name: read_config
    alias: show_setting
    short_description: Read a build setting.
    description: >
      Read one setting of the build configuration by its key. The result is the value in effect on the main branch.
    parameters: {type: object, properties: {key: {type: string}}, required: [key]}
    error: No such setting.
scenarios:
  - name: code-analysis-5
    description: Trace a fault through code, commits and design notes, in 5 calls.
    tools:
      - name: search_docs
        cases:
          - {when: {query: {contains: "{{note1}}"}}, returns: {finding: The fault starts here., root_cause: "{{bug}}"}}
    phases:
      - &code {name: code, tools: [search_code, read_file], calls: 2}
      - &history {name: history, tools: [read_commit, read_pull_request, search_docs], calls: 3}
    expect:
      calls: &first5
        - {tool: search_code, arguments: {symbol: {contains: "{{symbol1}}"}}}
        - {tool: read_file, arguments: {path: "{{path1}}"}}
        - {tool: read_commit, arguments: {commit: "{{commit1}}"}}
        - {tool: read_pull_request, arguments: {pull_request: "{{pull1}}"}}
        - {tool: search_docs, arguments: {query: {contains: "{{note1}}"}}}
      answer: &cause {states: "{{bug}}", no_other: "{{bug}}"}
      facts: &facts ["The root cause is {{bug}}."]

  - name: code-analysis-10
    description: Trace a fault through code, commits and design notes, in 10 calls.
    tools:
      - name: search_docs
        cases:
          - &onward1
            when: {query: {contains: "{{note1}}"}}
            returns: {finding: It only passes on what it gets., next_function: "{{symbol2}}"}
          - {when: {query: {contains: "{{note2}}"}}, returns: {finding: The fault starts here., root_cause: "{{bug}}"}}
    phases: [*code, *history, *code, *history]
    expect:
      calls: &first10
        - *first5
        - {tool: search_code, arguments: {symbol: {contains: "{{symbol2}}"}}}
        - {tool: read_file, arguments: {path: "{{path2}}"}}
        - {tool: read_commit, arguments: {commit: "{{commit2}}"}}
        - {tool: read_pull_request, arguments: {pull_request: "{{pull2}}"}}
        - {tool: search_docs, arguments: {query: {contains: "{{note2}}"}}}
      answer:
        <<: *cause
        never_says: "(fault|bug|cause|{{bug}}) (starts|originates|lies|is) in {{symbol1}}"
      facts: *facts

  - name: code-analysis-15
    description: Trace a fault through code, commits and design notes, in 15 calls.
    tools:
      - name: search_docs
        cases:
          - *onward1
          - &onward2
            when: {query: {contains: "{{note2}}"}}
            returns: {finding: It only passes on what it gets., next_function: "{{symbol3}}"}
          - {when: {query: {contains: "{{note3}}"}}, returns: {finding: The fault starts here., root_cause: "{{bug}}"}}
    phases: [*code, *history, *code, *history, *code, *history]
    expect:
      calls: &first15
        - *first10
        - {tool: search_code, arguments: {symbol: {contains: "{{symbol3}}"}}}
        - {tool: read_file, arguments: {path: "{{path3}}"}}
        - {tool: read_commit, arguments: {commit: "{{commit3}}"}}
        - {tool: read_pull_request, arguments: {pull_request: "{{pull3}}"}}
        - {tool: search_docs, arguments: {query: {contains: "{{note3}}"}}}
      answer:
        <<: *cause
        never_says: "(fault|bug|cause|{{bug}}) (starts|originates|lies|is) in ({{symbol1}}|{{symbol2}})"
      facts: *facts

  - name: code-analysis-20
    description: Trace a fault through code, commits and design notes, in 20 calls.
    tools:
      - name: search_docs
        cases:
          - *onward1
          - *onward2
          - &onward3
            when: {query: {contains: "{{note3}}"}}
            returns: {finding: It only passes on what it gets., next_function: "{{symbol4}}"}
          - {when: {query: {contains: "{{note4}}"}}, returns: {finding: The fault starts here., root_cause: "{{bug}}"}}
    phases: [*code, *history, *code, *history, *code, *history, *code, *history]
    expect:
      calls:
        - *first15
        - {tool: search_code, arguments: {symbol: {contains: "{{symbol4}}"}}}
        - {tool: read_file, arguments: {path: "{{path4}}"}}
        - {tool: read_commit, arguments: {commit: "{{commit4}}"}}
        - {tool: read_pull_request, arguments: {pull_request: "{{pull4}}"}}
        - {tool: search_docs, arguments: {query: {contains: "{{note4}}"}}}
      answer:
        <<: *cause
        never_says: "(fault|bug|cause|{{bug}}) (starts|originates|lies|is) in ({{symbol1}}|{{symbol2}}|{{symbol3}})"
      facts: *facts
