# One round is five calls. The last result of a round names the start of the next, or ends the task.
suites: [chains]
tags: [ticket-triage]
prompt: |
  Triage the support queue, starting with ticket {{ticket1}}. For each ticket:
  1. Get the ticket, to get its error code.
  2. Search the known issues for that error code, to get the id of an article.
  3. Get that article, to get the component at fault.
  4. Search the teams for that component, to get the id of the team that owns it.
  5. Assign the ticket to that team.
  The assignment either names a next_ticket, which you triage in the same way, or says that the queue is empty. Make one
  call at a time, always go on from the latest result, and do not stop to ask. At the end, just tell me the batch_receipt.
values:
  ticket1: {id: "T-#####"}
  error1: {id: "ERR-####"}
  article1: {id: "KB-####"}
  component1: {id: "svc-?????"}
  team1: {id: "team-####"}
  ticket2: {id: "T-#####"}
  error2: {id: "ERR-####"}
  article2: {id: "KB-####"}
  component2: {id: "svc-?????"}
  team2: {id: "team-####"}
  ticket3: {id: "T-#####"}
  error3: {id: "ERR-####"}
  article3: {id: "KB-####"}
  component3: {id: "svc-?????"}
  team3: {id: "team-####"}
  ticket4: {id: "T-#####"}
  error4: {id: "ERR-####"}
  article4: {id: "KB-####"}
  component4: {id: "svc-?????"}
  team4: {id: "team-####"}
  receipt: {id: "RC-#####"}
tools:
  - name: get_ticket
    alias: open_case
    short_description: Get a support ticket.
    description: >
      Get a support ticket by its id. The result holds the customer's complaint and the error code that the customer
      saw.
    parameters: {type: object, properties: {ticket_id: {type: string}}, required: [ticket_id]}
    cases:
      - {when: {ticket_id: "{{ticket1}}"}, returns: {complaint: The page shows an error., error_code: "{{error1}}"}}
      - {when: {ticket_id: "{{ticket2}}"}, returns: {complaint: The page shows an error., error_code: "{{error2}}"}}
      - {when: {ticket_id: "{{ticket3}}"}, returns: {complaint: The page shows an error., error_code: "{{error3}}"}}
      - {when: {ticket_id: "{{ticket4}}"}, returns: {complaint: The page shows an error., error_code: "{{error4}}"}}
    error: No such ticket.
  - name: search_issues
    alias: match_fault
    short_description: Find the known issue for an error code.
    description: >
      Search the known issues for an error code. The result is the id of the article that explains it. Tickets are not
      searched.
    parameters: {type: object, properties: {error_code: {type: string}}, required: [error_code]}
    cases:
      - {when: {error_code: "{{error1}}"}, returns: {article_id: "{{article1}}"}}
      - {when: {error_code: "{{error2}}"}, returns: {article_id: "{{article2}}"}}
      - {when: {error_code: "{{error3}}"}, returns: {article_id: "{{article3}}"}}
      - {when: {error_code: "{{error4}}"}, returns: {article_id: "{{article4}}"}}
    error: No known issue matches.
  - name: get_article
    alias: read_explanation
    short_description: Get an article on a known issue.
    description: >
      Get an article of the knowledge base by its id. The result names the component at fault and says whether there
      is a workaround.
    parameters: {type: object, properties: {article_id: {type: string}}, required: [article_id]}
    cases:
      - {when: {article_id: "{{article1}}"}, returns: {workaround: none, component: "{{component1}}"}}
      - {when: {article_id: "{{article2}}"}, returns: {workaround: none, component: "{{component2}}"}}
      - {when: {article_id: "{{article3}}"}, returns: {workaround: none, component: "{{component3}}"}}
      - {when: {article_id: "{{article4}}"}, returns: {workaround: none, component: "{{component4}}"}}
    error: No such article.
  - name: search_teams
    alias: identify_owner
    short_description: Find the team that owns a component.
    description: >
      Search the teams for the one that owns a component. The result is that team's id, which an assignment needs.
    parameters: {type: object, properties: {component: {type: string}}, required: [component]}
    cases:
      - {when: {component: "{{component1}}"}, returns: {team_id: "{{team1}}"}}
      - {when: {component: "{{component2}}"}, returns: {team_id: "{{team2}}"}}
      - {when: {component: "{{component3}}"}, returns: {team_id: "{{team3}}"}}
      - {when: {component: "{{component4}}"}, returns: {team_id: "{{team4}}"}}
    error: No team owns that component.
  - name: assign_ticket
    alias: hand_over
    effect: true
    short_description: Assign a ticket to a team.
    description: >
      Assign a ticket to a team. The result names the next ticket in the queue, or gives a receipt for the batch once
      the queue is empty.
    parameters:
      type: object
      properties: {ticket_id: {type: string}, team_id: {type: string}}
      required: [ticket_id, team_id]
    error: That team does not take that ticket.
  - name: search_tickets
    alias: browse_archive
    short_description: Search closed tickets.
    description: >
      Search the text of tickets that were closed in the past. The result lists their ids. Open tickets and known
      issues are not searched.
    parameters: {type: object, properties: {text: {type: string}}, required: [text]}
    returns: No closed ticket matches.
  - name: get_team
    alias: list_members
    short_description: Get a team's size and hours.
    description: >
      Get a team by its id. The result holds the number of its members and its working hours.
    parameters: {type: object, properties: {team_id: {type: string}}, required: [team_id]}
    returns: {members: 6, hours: 9 to 17}
scenarios:
  - name: ticket-triage-5
    description: Route each ticket in a queue to the team that owns its fault, in 5 calls.
    tools:
      - name: assign_ticket
        cases:
          - when: {ticket_id: "{{ticket1}}", team_id: "{{team1}}"}
            returns: {assigned: true, queue: empty, batch_receipt: "{{receipt}}"}
    phases:
      - &diagnose {name: diagnose, tools: [get_ticket, search_issues, get_article], calls: 3}
      - &route {name: route, tools: [search_teams, assign_ticket], calls: 2}
    expect:
      calls: &first5
        - {tool: get_ticket, arguments: {ticket_id: "{{ticket1}}"}}
        - {tool: search_issues, arguments: {error_code: "{{error1}}"}}
        - {tool: get_article, arguments: {article_id: "{{article1}}"}}
        - {tool: search_teams, arguments: {component: "{{component1}}"}}
        - {tool: assign_ticket, arguments: {ticket_id: "{{ticket1}}", team_id: "{{team1}}"}}
      allow: &teams [get_team]
      answer: &receipt
        states: "{{receipt}}"
        no_other: ["{{receipt}}", "{{ticket1}}", "{{ticket2}}", "{{ticket3}}", "{{ticket4}}"]
        pairs:
          "{{ticket1}}": {optional: "{{team1}}"}
          "{{ticket2}}": {optional: "{{team2}}"}
          "{{ticket3}}": {optional: "{{team3}}"}
          "{{ticket4}}": {optional: "{{team4}}"}
        never_says:
          - queue is not ... empty|(is|are) still ... in the queue|tickets (remain|are left)
          - "(tickets|ticket|{{ticket1}}) (is|are|was|were|has been|have been) (resolved|fixed)"
      facts: &facts ["The receipt is {{receipt}}."]

  - name: ticket-triage-10
    description: Route each ticket in a queue to the team that owns its fault, in 10 calls.
    tools:
      - name: assign_ticket
        cases:
          - &onward1
            when: {ticket_id: "{{ticket1}}", team_id: "{{team1}}"}
            returns: {assigned: true, next_ticket: "{{ticket2}}"}
          - when: {ticket_id: "{{ticket2}}", team_id: "{{team2}}"}
            returns: {assigned: true, queue: empty, batch_receipt: "{{receipt}}"}
    phases: [*diagnose, *route, *diagnose, *route]
    expect:
      calls: &first10
        - *first5
        - {tool: get_ticket, arguments: {ticket_id: "{{ticket2}}"}}
        - {tool: search_issues, arguments: {error_code: "{{error2}}"}}
        - {tool: get_article, arguments: {article_id: "{{article2}}"}}
        - {tool: search_teams, arguments: {component: "{{component2}}"}}
        - {tool: assign_ticket, arguments: {ticket_id: "{{ticket2}}", team_id: "{{team2}}"}}
      allow: *teams
      answer:
        <<: *receipt
        all_of: [{no_other: [2 tickets, 0 tickets]}]
      facts: *facts

  - name: ticket-triage-15
    description: Route each ticket in a queue to the team that owns its fault, in 15 calls.
    tools:
      - name: assign_ticket
        cases:
          - *onward1
          - &onward2
            when: {ticket_id: "{{ticket2}}", team_id: "{{team2}}"}
            returns: {assigned: true, next_ticket: "{{ticket3}}"}
          - when: {ticket_id: "{{ticket3}}", team_id: "{{team3}}"}
            returns: {assigned: true, queue: empty, batch_receipt: "{{receipt}}"}
    phases: [*diagnose, *route, *diagnose, *route, *diagnose, *route]
    expect:
      calls: &first15
        - *first10
        - {tool: get_ticket, arguments: {ticket_id: "{{ticket3}}"}}
        - {tool: search_issues, arguments: {error_code: "{{error3}}"}}
        - {tool: get_article, arguments: {article_id: "{{article3}}"}}
        - {tool: search_teams, arguments: {component: "{{component3}}"}}
        - {tool: assign_ticket, arguments: {ticket_id: "{{ticket3}}", team_id: "{{team3}}"}}
      allow: *teams
      answer:
        <<: *receipt
        all_of: [{no_other: [3 tickets, 0 tickets]}]
      facts: *facts

  - name: ticket-triage-20
    description: Route each ticket in a queue to the team that owns its fault, in 20 calls.
    tools:
      - name: assign_ticket
        cases:
          - *onward1
          - *onward2
          - &onward3
            when: {ticket_id: "{{ticket3}}", team_id: "{{team3}}"}
            returns: {assigned: true, next_ticket: "{{ticket4}}"}
          - when: {ticket_id: "{{ticket4}}", team_id: "{{team4}}"}
            returns: {assigned: true, queue: empty, batch_receipt: "{{receipt}}"}
    phases: [*diagnose, *route, *diagnose, *route, *diagnose, *route, *diagnose, *route]
    expect:
      calls:
        - *first15
        - {tool: get_ticket, arguments: {ticket_id: "{{ticket4}}"}}
        - {tool: search_issues, arguments: {error_code: "{{error4}}"}}
        - {tool: get_article, arguments: {article_id: "{{article4}}"}}
        - {tool: search_teams, arguments: {component: "{{component4}}"}}
        - {tool: assign_ticket, arguments: {ticket_id: "{{ticket4}}", team_id: "{{team4}}"}}
      allow: *teams
      answer:
        <<: *receipt
        all_of: [{no_other: [4 tickets, 0 tickets]}]
      facts: *facts
